#pragma once

#include <string>

#include <roster/run/control_options.hpp>
#include <roster/run/detail/control/control_client.hpp>
#include <roster/run/detail/control/make_status.hpp>
#include <roster/run/job_status.hpp>

// Asking and telling a job that `run_job` or `roster run` keeps running. Each call goes to this
// host's agent, which must be this user's unless the caller is root. It needs Linux. Without a
// deadline, a call fails once the job has had its grace period and some time to elect a leader.
namespace roster {
inline namespace ROSTER_DETAIL_MODE {

/// How the job stands. It fails with `errc::absent` if this host has no job.
inline result<job_status> read_job_status(const control_options& options = {},
                                          const context& ctx = {}) {
  const auto reply = detail::ask_agent({detail::protocol::request_kind::status}, options, ctx);
  if (!reply) return reply.error();
  return detail::status_of(*reply);
}

/// Where each rank is now, without harm to the job. It may take 15 s, and fails with
/// `errc::not_ready` if no round runs.
inline result<job_stacks> read_job_stacks(const control_options& options = {},
                                          const context& ctx = {}) {
  const auto reply =
      detail::ask_agent({detail::protocol::request_kind::status, "", true}, options, ctx);
  if (!reply) return reply.error();
  if (!reply->stacks.has_round)
    return detail::fail(errc::not_ready, "there are no stacks, since no round is known to run");
  return detail::stacks_of(reply->stacks);
}

/// Ends the job on all hosts, and returns when their workers have stopped.
inline result<void> stop_job(const control_options& options = {}, const context& ctx = {}) {
  const auto reply = detail::ask_agent({detail::protocol::request_kind::stop}, options, ctx);
  if (!reply) return reply.error();
  return {};
}

/// Stops all workers, and returns when the next round has started.
inline result<void> restart_job(const control_options& options = {}, const context& ctx = {}) {
  const auto reply = detail::ask_agent({detail::protocol::request_kind::restart}, options, ctx);
  if (!reply) return reply.error();
  return {};
}

/// Has a host leave the job, and returns when it has. `host` is a name or an address as in
/// `host_status`, or empty for this one.
inline result<void> drain_host(const std::string& host = {}, const control_options& options = {},
                               const context& ctx = {}) {
  if (host.size() > 255) return detail::invalid(detail::quote(host), " is too long for a host");
  const auto reply = detail::ask_agent({detail::protocol::request_kind::drain, host}, options, ctx);
  if (!reply) return reply.error();
  if (reply->view.waiting)
    ctx.log(log_level::warning, "the job now waits: " + detail::status_of(*reply).waiting);
  return {};
}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace roster
