#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <roster/address.hpp>
#include <roster/context.hpp>
#include <roster/detail/text.hpp>
#include <roster/scheduler/detail/launchers.hpp>

namespace roster::detail {

/// What the launcher that started this process says about it. No launcher gives a list of hosts.
struct launcher {
  std::string name;       ///< For people, such as `torchrun`, `Open MPI` or `Slurm`.
  std::string variable;   ///< The variable that holds the rank. It tells the kinds apart.
  std::int32_t rank = 0;  ///< This process's number.
  /// The number of processes or, for a PyTorchJob, the number of pods. PALS gives none. Nor does an
  /// Indexed Job, whose rank is an index within one job.
  std::optional<std::int32_t> size{};
  /// The number of processes on this host, if the launcher says it.
  std::optional<std::int32_t> local_size{};
};

/// A variable that holds a whole number, if it is set.
inline result<std::optional<std::int32_t>> number_variable(const context& ctx,
                                                           std::string_view name) {
  const auto text = ctx.env(name);
  if (!text) return std::nullopt;
  if (const auto number = parse_index(trim(*text))) return number;
  return invalid(name, " is ", quote(*text), ", not a whole number from 0 to 2147483647");
}

/// What a launcher of this kind says, if its variables are set.
inline result<std::optional<launcher>> read_launcher(const launcher_kind& kind,
                                                     const context& ctx) {
  const bool sized = !kind.size_variable.empty();
  if (!ctx.env(kind.rank_variable) || (sized && !ctx.env(kind.size_variable))) return std::nullopt;
  if (kind.applies != nullptr && !kind.applies(ctx)) return std::nullopt;
  const auto rank = number_variable(ctx, kind.rank_variable);
  if (!rank) return rank.error();
  launcher found{std::string{kind.name}, std::string{kind.rank_variable}, rank->value_or(0)};
  if (!kind.local_size_variable.empty()) {
    found.local_size = parse_index(trim(ctx.env(kind.local_size_variable).value_or("")));
  }
  if (!sized) return found;

  const auto size = number_variable(ctx, kind.size_variable);
  if (!size) return size.error();
  found.size = *size;
  if (found.rank >= found.size) {
    return invalid(kind.rank_variable, " is ", found.rank, ", but ", kind.size_variable,
                   " is only ", found.size.value_or(0));
  }
  return found;
}

/// The innermost launcher that is present, among the kinds that are `wanted`.
template <class Wanted>
result<std::optional<launcher>> first_launcher(const context& ctx, Wanted wanted) {
  for (const launcher_kind& kind : launcher_kinds) {
    if (!wanted(kind)) continue;
    auto found = read_launcher(kind, ctx);
    if (!found || found->has_value()) return found;
  }
  return std::nullopt;
}

/// The innermost launcher whose variables nothing else sets.
inline result<std::optional<launcher>> find_outer_launcher(const context& ctx) {
  return first_launcher(ctx, [](const launcher_kind& kind) { return kind.proof_variable.empty(); });
}

/// Set beside `RANK`, to the `launcher_mark` of the launcher under which roster worked it out.
inline constexpr const char* launcher_mark_variable = "ROSTER_LAUNCHER";

inline std::string launcher_mark(const launcher& starter) {
  return cat(starter.variable, "=", starter.rank);
}

/// The innermost launcher whose variables are set, if any. Malformed ones are an error.
inline result<std::optional<launcher>> find_launcher(const context& ctx = {}) {
  // Kubernetes sets it to a URL wherever a Service is named "master".
  if (const auto port = ctx.env("MASTER_PORT"); port && !starts_with(*port, "tcp://")) {
    if (auto sound = parse_port(trim(*port)); !sound) {
      return sound.error().within("MASTER_PORT");
    }
  }
  return first_launcher(ctx, [](const launcher_kind&) { return true; });
}

}  // namespace roster::detail
