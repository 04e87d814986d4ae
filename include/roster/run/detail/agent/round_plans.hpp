#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>

#include <roster/meeting/detail/agreed_cluster.hpp>
#include <roster/meeting/detail/messages.hpp>
#include <roster/run/detail/agent/worker_plans.hpp>
#include <roster/run/run_options.hpp>

namespace roster::detail {

/// What an agreed list means for the host that is `self`.
inline result<round_plan> plan_round(const protocol::proposal& list, protocol::incarnation self,
                                     const run_options& options, const context& ctx) {
  auto cluster = protocol::cluster_of(list, self);
  if (!cluster) return cluster.error();
  round_plan plan{std::move(*cluster), {}, -1, 0, list.round, list.restarts, options.max_restarts};
  plan.own = plan.cluster.self_candidates();
  std::set<protocol::incarnation> ranked_hosts;
  for (const protocol::seat& each : list.seats) {
    if (!has_rank(each.listed.job) || !ranked_hosts.insert(each.holder).second) continue;
    if (each.holder == self) plan.host_rank = plan.host_count;
    ++plan.host_count;
  }
  if (plan.host_count == 0) return invalid("no task has a rank, so the job could never finish");
  plan.run_id = run_id_of(options.meeting, ctx);
  plan.master_addr = options.master_addr;
  plan.master_port = options.master_port.value_or(list.free_port);
  plan.leased = static_cast<bool>(options.lease);
  return plan;
}

/// Such as `rank 3 on oak exited with status 1`.
inline std::string describe(const protocol::worker_failure& failure) {
  return cat(failure.worker, " on ", failure.host, " ", failure.ending);
}

inline std::string with_last_lines(std::string text, const protocol::worker_failure& failure) {
  if (!failure.last_lines.empty()) text += "; its last lines:";
  for (std::string_view rest = failure.last_lines; !rest.empty();) {
    text += cat("\n  ", take_field(rest, "\n"));
  }
  return text;
}

}  // namespace roster::detail
