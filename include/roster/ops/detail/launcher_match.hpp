#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <roster/resolution.hpp>
#include <roster/scheduler/launcher.hpp>

namespace roster::detail {

inline std::string describe(const launcher& starter) {
  return cat(starter.name, " (", launcher_mark(starter), ")");
}

/// A launcher within another makes more processes, or passes the ranks on as they are.
inline bool can_run_within(const launcher& inner, const launcher& outer) {
  // An Indexed Job gives no size, but each pod before this one has at least one rank.
  if (!outer.size) return inner.rank >= outer.rank;
  return inner.size > outer.size || (inner.size == outer.size && inner.rank == outer.rank);
}

/// A `RANK` that no torchrun has set may be the shell's, the same in every process of the launcher.
inline result<void> check_rank_is_own(const launcher& starter, const context& ctx) {
  const std::string_view proof = launcher_with(starter.variable).proof_variable;
  if (proof.empty() || ctx.env(proof)) return {};
  const auto outer = find_outer_launcher(ctx);
  if (!outer) return outer.error();
  if (!*outer || ctx.env(launcher_mark_variable) == launcher_mark(**outer)) return {};
  if (can_run_within(starter, **outer)) return {};
  return fail(errc::conflict, starter.variable, " is ", starter.rank, ", but ", describe(**outer),
              " started this process")
      .with_hint(cat("unset ", starter.variable, " if it was inherited"));
}

/// A launcher starts either the tasks that have ranks, or every task.
inline result<void> check_launcher_size(const resolution& found, const launcher& starter) {
  if (!starter.size || has_heard_rank(found, starter.variable)) return {};
  const auto ranked = found.world_size();
  if (!ranked) return ranked.error().within(describe(starter));
  const std::size_t all = found.spec().num_tasks();
  if (*starter.size == *ranked) return {};
  if (!found.slice() && static_cast<std::size_t>(*starter.size) == all) return {};
  return fail(errc::conflict, describe(starter), " started ", *starter.size,
              " processes, but the cluster from ", found.origin(), " has ", *ranked, " ranks");
}

/// The tasks that a launcher's rank can mean: one, but for an Indexed Job one in each job.
inline result<std::vector<task_id>> launched_tasks(const resolution& found,
                                                   const launcher& starter) {
  if (auto agrees = check_launcher_size(found, starter); !agrees) return agrees.error();
  std::vector<task_id> tasks;
  if (starter.size) {
    std::int32_t index = starter.rank - (found.slice() ? found.slice()->first_rank : 0);
    for (const job* each : jobs_by_rank(found.spec())) {
      if (each->find(index)) tasks.push_back({each->name(), index});
      index -= static_cast<std::int32_t>(each->size());
    }
  } else {
    for (const job& each : found.spec()) {
      if (each.find(starter.rank)) tasks.push_back({each.name(), starter.rank});
    }
  }
  if (!tasks.empty()) return tasks;
  return fail(errc::conflict, describe(starter), " names no task of the cluster from ",
              found.origin());
}

}  // namespace roster::detail
