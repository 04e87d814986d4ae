#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/notices_of.hpp>
#include <roster/meeting/detail/io/farewell_sender.hpp>
#include <roster/meeting/detail/source_reader.hpp>
#include <roster/os/machine.hpp>
#include <roster/run/detail/agent/agent.hpp>
#include <roster/run/detail/agent/agent_config.hpp>
#include <roster/run/detail/agent/one_agent_a_host.hpp>
#include <roster/run/run_options.hpp>

namespace roster {
namespace detail {
inline namespace ROSTER_DETAIL_MODE {

inline result<job_outcome> run_job_by(const protocol::source_reader& source,
                                      const notice_reader& notices, const os::command& wanted,
                                      const run_options& options, const announcer& announce,
                                      const context& ctx) {
  if (auto go = ctx.may_continue(); !go) return go.error();
  const auto own = config_of_agent(wanted, options, source.metered, ctx);
  if (!own) return own.error();
  const auto say_farewell = [signer = options.meeting.signer](std::string_view bytes) {
    protocol::say_farewell(protocol::unpack<protocol::last_words>({std::string{bytes}}), signer);
  };
  auto workers = worker_group::open(
      {std::max(options.grace, duration{}), options.log_dir, say_farewell, options.progress}, ctx);
  if (!workers) return workers.error();
  // Only now, so that workers inherit the limit as it was. Each has two pipes and a log file.
  protocol::file_limit files;
  files.raise_by(3 * static_cast<rlim_t>(std::max(options.processes, 4096)));
  protocol::source_reader checked = source;
  checked.read.assign([&](const context& bounded) -> result<resolution> {
    auto found = source.read(bounded);
    if (!found) return found;
    const auto fits = check_one_agent_a_host(*found, options.meeting.task, bounded);
    if (!fits) return fits.error();
    if (!options.meeting.quorums.empty()) return found;
    if (auto all = check_lists_every_agent(*found, bounded); !all) return all.error();
    return found;
  });
  const std::vector<std::string> names = os::this_machine(ctx).names;
  event_log events{names.empty() ? "localhost" : names.front()};
  if (auto opened = events.open(options.events, options.log_dir); !opened) return opened.error();
  protocol::round_client rounds{*own, options.meeting};
  if (auto opened = rounds.open(checked, ctx); !opened) return opened.error();
  return agent{wanted, options, *own, *workers, rounds, events, announce, ctx}.run(checked,
                                                                                   notices);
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
template <class Resolver, class = detail::protocol::if_resolver<Resolver>>
result<job_outcome> run_job(Resolver&& source, const os::command& wanted,
                            const run_options& options = {}, const context& ctx = {}) {
  return detail::run_job_by(detail::protocol::reader_of(source),
                            detail::notices_of(source.policy()), wanted, options, {}, ctx);
}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace roster
