#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include <roster/detail/metered.hpp>
#include <roster/meeting/detail/io/farewell_sender.hpp>
#include <roster/resolver.hpp>
#include <roster/run/detail/agent/agent.hpp>
#include <roster/run/detail/agent/agent_config.hpp>
#include <roster/run/detail/agent/one_agent_a_host.hpp>
#include <roster/run/run_options.hpp>

namespace roster {
namespace detail {
inline namespace ROSTER_DETAIL_MODE {

inline result<job_outcome> run_job_by(const protocol::source_reader& read, bool metered,
                                      const os::command& wanted, const run_options& options,
                                      const round_announcer& announce, const context& ctx) {
  if (auto go = ctx.may_continue(); !go) return go.error();
  const auto own = config_of_agent(wanted, options, metered, ctx);
  if (!own) return own.error();
  const auto say_farewell = [signer = options.meeting.signer](std::string_view bytes) {
    protocol::say_farewell(protocol::unpack<protocol::last_words>({std::string{bytes}}), signer);
  };
  auto workers = worker_group::open({own->longest_stop, options.log_dir, say_farewell}, ctx);
  if (!workers) return workers.error();
  // Only now, so that workers inherit the limit as it was. Each has two pipes and a log file.
  protocol::file_limit files;
  files.raise_by(3 * static_cast<rlim_t>(std::max(options.processes, 4096)));
  auto wakeup = wakeup_pipe::open();
  if (!wakeup) return wakeup.error();
  const auto read_and_check = [&](const context& bounded) -> result<resolution> {
    auto found = read(bounded);
    if (!found) return found;
    const auto fits = check_one_agent_a_host(*found, options.meeting.task, bounded);
    if (!fits) return fits.error();
    if (!options.meeting.quorums.empty()) return found;
    if (auto all = check_lists_every_agent(*found, bounded); !all) return all.error();
    return found;
  };
  protocol::source_poller poller{*own, options.meeting.listen_address};
  const auto opened = poller.open(read_and_check, options.meeting.signer, ctx);
  if (!opened) return opened.error();
  agent host{wanted, options, *own, *workers, poller, **opened, std::move(*wakeup), announce, ctx};
  return host.run(read_and_check);
}

template <class Resolver>
result<job_outcome> run_job_over(Resolver& source, const os::command& wanted,
                                 const run_options& options, const round_announcer& announce,
                                 const context& ctx) {
  return run_job_by([&source](const context& own) { return source.resolve(own); },
                    is_metered(source.policy()), wanted, options, announce, ctx);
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
  return detail::run_job_over(source, wanted, options, {}, ctx);
}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace roster
