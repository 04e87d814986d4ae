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

/// The innermost launcher, or with `past_torchrun` the one around it.
inline result<std::optional<launcher>> read_launcher(const context& ctx, bool past_torchrun) {
  struct marks {
    const char* name;
    const char* rank;
    const char* size;
  };
  // torchrun may run under MPI, MPI under Slurm, and any of them in a pod.
  constexpr marks known[] = {{"torchrun", "RANK", "WORLD_SIZE"},
                             {"Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                             {"MPICH", "PMI_RANK", "PMI_SIZE"},
                             {"Slurm", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
  for (const marks& each : known) {
    if ((past_torchrun && &each == known) || !ctx.env(each.rank) || !ctx.env(each.size)) continue;
    const auto rank = number_variable(ctx, each.rank);
    if (!rank) return rank.error();
    const auto size = number_variable(ctx, each.size);
    if (!size) return size.error();
    if (**rank >= **size) {
      return invalid(each.rank, " is ", **rank, ", but ", each.size, " is only ", **size);
    }
    // A step of one task is how Slurm gives out a shell.
    if (**size == 1 && starts_with(each.rank, "SLURM")) continue;
    return launcher{each.name, each.rank, **rank, *size};
  }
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
  return detail::read_launcher(ctx, false);
}

}  // namespace roster
