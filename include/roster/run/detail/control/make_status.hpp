#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include <roster/address.hpp>
#include <roster/limits.hpp>
#include <roster/meeting/detail/wording.hpp>
#include <roster/run/detail/agent/restart_count.hpp>
#include <roster/run/detail/control/control_wire.hpp>
#include <roster/run/detail/health/health_survey.hpp>
#include <roster/run/job_status.hpp>

// From an agent's reply to what a user is shown.
namespace roster::detail {

inline job_state state_of(protocol::job_phase phase) {
  if (phase == protocol::job_phase::running) return job_state::running;
  if (phase == protocol::job_phase::stopping) return job_state::stopping;
  return phase == protocol::job_phase::ending ? job_state::ending : job_state::meeting;
}

inline std::string reason_for(const protocol::host_view& host) {
  using protocol::refusal_reason;
  if (host.left) {
    if (host.left->reason == protocol::leave_reason::drained) return "drained";
    return host.left->notice.empty() ? "its agent has left"
                                     : "left before its " + host.left->notice;
  }
  if (host.why == refusal_reason::stopping) return "stopping its workers";
  if (host.why == refusal_reason::refused)
    return "refusing connections, so no agent seems to run there";
  if (host.part == protocol::host_part::set_aside) return host.fault;
  const bool is_in_touch =
      host.part != protocol::host_part::missing && host.why == refusal_reason::untried;
  if (!is_in_touch) return describe(host.why);
  return host.fault.empty() ? "" : "needed, although " + host.fault;
}

/// It gives no more than `most_ranks`, since root may be asking another user's agent.
inline host_status status_of(const protocol::host_view& host, std::size_t most_ranks) {
  host_status shown{host.name, host.address};
  if (host.part == protocol::host_part::member) shown.role = host_role::member;
  if (host.part == protocol::host_part::spare) shown.role = host_role::spare;
  if (host.part == protocol::host_part::set_aside) shown.role = host_role::set_aside;
  for (const protocol::rank_range& range : host.ranks) {
    for (std::uint32_t i = 0; i < range.count && shown.ranks.size() < most_ranks; ++i)
      shown.ranks.push_back(static_cast<std::int32_t>(range.first + i));
  }
  shown.leader = host.is_leader;
  shown.self = host.is_asker;
  shown.finished = host.has_finished;
  shown.reason = reason_for(host);
  shown.other_jobs = host.other_jobs;
  if (host.warning) {
    shown.notice = host.warning->cause;
    shown.ends_in = host.warning->time_left;
  }
  return shown;
}

inline failed_worker_status status_of(const worker_failure& failure) {
  const std::chrono::seconds since_1970{static_cast<std::uint32_t>(failure.time)};
  return {failure.rank,
          failure.host,
          failure.status,
          failure.round,
          std::chrono::system_clock::time_point{since_1970},
          describe(failure),
          in_brief(failure).last_lines};
}

inline job_status status_of(const agent_reply& reply) {
  const protocol::job_view& view = reply.view;
  const auto count = protocol::unpack<restart_count>(view.notes);
  job_status job{state_of(view.phase), reply.run_id, view.round,
                 view.running_for,     count.used(), reply.max_restarts};
  for (const protocol::host_view& each : view.hosts) {
    job.hosts.push_back(status_of(each, limits::tasks - static_cast<std::size_t>(job.world_size)));
    job.world_size += static_cast<std::int32_t>(job.hosts.back().ranks.size());
  }
  if (view.round != 0)
    job.coordinator = to_string(address{view.coordinator.host, view.coordinator.port});
  // The leader keeps only failures that have counted, and the agent only those that it has seen.
  if (count.last_failure) job.last_failure = status_of(*count.last_failure);
  if (reply.last_failure &&
      (!job.last_failure || job.last_failure->round < reply.last_failure->round))
    job.last_failure = status_of(*reply.last_failure);
  job.last_end = reply.last_end;
  job.stop_troubles = view.troubles;
  if (job.state != job_state::meeting) return job;
  if (view.waiting) job.waiting = describe(*view.waiting, protocol::member_kind::host);
  if (!view.waiting && view.hosts.empty())
    job.waiting = "no leader has called this host, and its source has yet to answer";
  return job;
}

inline job_stacks stacks_of(const protocol::survey_result& result) {
  const health_answer job = sum_up(result);
  const bool is_whole = result.silent.count == 0;
  const outliers odd = find_outliers(job.groups, is_whole);
  const worker_failure view = hang_of(job, is_whole);
  job_stacks shown{job.silence, odd.ranks,    odd.host,
                   {},          job.problems, with_last_lines(describe(view), view)};
  for (const rank_group& each : job.groups)
    shown.groups.push_back({each.ranks, each.place, each.callers});
  return shown;
}

}  // namespace roster::detail
