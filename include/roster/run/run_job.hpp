#pragma once

#include <algorithm>
#include <utility>

#include <roster/detail/metered.hpp>
#include <roster/resolver.hpp>
#include <roster/run/detail/agent/agent.hpp>
#include <roster/run/detail/agent/one_agent_a_host.hpp>
#include <roster/run/run_options.hpp>

namespace roster {
namespace detail {
inline namespace ROSTER_DETAIL_MODE {

inline result<job_outcome> run_job_by(const protocol::source_reader& read, bool metered,
                                      const os::command& wanted, const run_options& options,
                                      const context& ctx) {
  if (auto go = ctx.may_continue(); !go) return go.error();
  const auto own = rules_of_rounds(options, metered, ctx);
  if (!own) return own.error();
  auto workers = worker_group::open({own->rounds.grace, options.log_dir}, ctx);
  if (!workers) return workers.error();
  // Only now, so that workers inherit the limit as it was. Each has two pipes and a log file.
  protocol::file_limit files;
  files.raise_by(3 * static_cast<rlim_t>(std::max(options.processes, 4096)));
  auto wakeup = wakeup_pipe::open();
  if (!wakeup) return wakeup.error();
  auto opened =
      protocol::session::open(*own, options.meeting.listen_address, options.meeting.signer);
  if (!opened) return opened.error();
  const auto read_and_check = [&](const context& bounded) -> result<resolution> {
    auto found = read(bounded);
    if (!found) return found;
    const auto fits = check_one_agent_a_host(*found, options.meeting.task, bounded);
    if (!fits) return fits.error();
    if (!options.meeting.quorums.empty()) return found;
    if (auto all = check_lists_every_agent(*found, bounded); !all) return all.error();
    return found;
  };
  agent host{wanted, options, *own, *workers, std::move(*opened), std::move(*wakeup), ctx};
  return host.run(read_and_check);
}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace detail

inline namespace ROSTER_DETAIL_MODE {

/// Runs this host's part of a job to the job's end: it meets the other hosts, starts `wanted` once
/// for each worker, and meets and starts again when workers fail or hosts come and go. It needs
/// Linux, and forks once, so call it before starting threads.
///
/// A failed job is an outcome, not an error. An error means that this host could not go on. Once
/// the context is cancelled or past its deadline, the host leaves the job. The context's log and
/// the options' `on_` functions are called on one other thread.
template <class Resolver, class = decltype(std::declval<Resolver&>().policy())>
result<job_outcome> run_job(Resolver&& source, const os::command& wanted,
                            const run_options& options = {}, const context& ctx = {}) {
  return detail::run_job_by([&source](const context& own) { return source.resolve(own); },
                            detail::is_metered(source.policy()), wanted, options, ctx);
}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace roster
