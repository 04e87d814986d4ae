#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <roster/address.hpp>
#include <roster/context.hpp>
#include <roster/detail/text.hpp>

namespace roster {

/// What the program that started this process says of it. None of them gives a list of hosts.
struct launcher {
  std::string name;       ///< `torchrun`, `Open MPI`, `MPICH`, `Slurm` or `an Indexed Job`.
  std::string variable;   ///< The variable that holds the rank.
  std::int32_t rank = 0;  ///< This process's number.
  /// The number of processes. An Indexed Job gives none, and its rank is an index within one job.
  std::optional<std::int32_t> size{};
};

namespace detail {

/// A variable that holds a whole number, if it is set.
inline result<std::optional<std::int32_t>> number_variable(const context& ctx, const char* name) {
  const auto text = ctx.env(name);
  if (!text) return std::nullopt;
  if (const auto number = parse_index(trim(*text))) return number;
  return invalid(name, " is ", quote(*text), ", not a whole number from 0 to 2147483647");
}

/// The launcher that sets these two variables, if both are set.
inline result<std::optional<launcher>> read_launcher(const context& ctx, const char* name,
                                                     const char* rank_name, const char* size_name) {
  if (!ctx.env(rank_name) || !ctx.env(size_name)) return std::nullopt;
  const auto rank = number_variable(ctx, rank_name);
  if (!rank) return rank.error();
  const auto size = number_variable(ctx, size_name);
  if (!size) return size.error();
  if (**rank >= **size) {
    return invalid(rank_name, " is ", **rank, ", but ", size_name, " is only ", **size);
  }
  return launcher{name, rank_name, **rank, *size};
}

/// The innermost launcher but for torchrun. MPI may run under Slurm, and either of them in a pod.
inline result<std::optional<launcher>> find_outer_launcher(const context& ctx) {
  auto found = read_launcher(ctx, "Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE");
  if (!found || *found) return found;
  found = read_launcher(ctx, "MPICH", "PMI_RANK", "PMI_SIZE");
  if (!found || *found) return found;
  found = read_launcher(ctx, "Slurm", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
  // A step of one task is how Slurm gives out a shell.
  if (!found || (*found && (*found)->size != 1)) return found;
  const auto index = number_variable(ctx, "JOB_COMPLETION_INDEX");
  if (!index) return index.error();
  if (!*index) return std::nullopt;
  return launcher{"an Indexed Job", "JOB_COMPLETION_INDEX", **index};
}

/// Set beside `RANK`, to the `launcher_mark` of the launcher under which roster worked it out.
inline constexpr const char* launcher_mark_variable = "ROSTER_LAUNCHER";

inline std::string launcher_mark(const launcher& starter) {
  return cat(starter.variable, "=", starter.rank);
}

}  // namespace detail

/// The innermost launcher whose variables are set, if any. Malformed ones are an error.
inline result<std::optional<launcher>> find_launcher(const context& ctx = {}) {
  // Kubernetes sets it to a URL wherever a Service is named "master".
  if (const auto port = ctx.env("MASTER_PORT"); port && !detail::starts_with(*port, "tcp://")) {
    if (auto sound = parse_port(detail::trim(*port)); !sound) {
      return sound.error().within("MASTER_PORT");
    }
  }
  auto innermost = detail::read_launcher(ctx, "torchrun", "RANK", "WORLD_SIZE");
  if (!innermost || *innermost) return innermost;
  return detail::find_outer_launcher(ctx);
}

}  // namespace roster
