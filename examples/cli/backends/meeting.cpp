#include "backends/meeting.hpp"

#include <cstddef>
#include <memory>
#include <utility>

#include <CLI/Error.hpp>

#include <roster/meeting/meet.hpp>
#include <roster/run/control.hpp>
#include <roster/run/run_job.hpp>

#include "output/console.hpp"

namespace cli {
namespace {

// `--wait-for` counts members before `--tasks-per-host`, but each task comes to the meeting.
void count_tasks_in(roster::quorum& wanted, std::size_t tasks_per_host) {
  if (tasks_per_host > 1 && wanted.min != wanted.max) {
    throw CLI::ValidationError{
        "--tasks-per-host",
        "a meeting of MIN:MAX could take only some tasks of a host; use `roster run` for that"};
  }
  wanted.min *= tasks_per_host;
  wanted.max *= tasks_per_host;
}

}  // namespace

roster::result<held_meeting> meet(const meeting_flags& flags, const source_flags& shared,
                                  const render_options& rendering,
                                  const std::vector<std::string>& command,
                                  const roster::context& ctx) {
  auto options = meet_options_for(flags, shared, ctx);
  if (!options) return options.error();
  for (roster::quorum& each : options->quorums) {
    count_tasks_in(each, static_cast<std::size_t>(shared.tasks_per_host));
  }
  namespace protocol = roster::detail::protocol;
  protocol::meeting_terms terms{command, {}, shared.tasks_per_host > 1};
  protocol::add_coordinator_settings(terms.settings, rendering.master_addr, rendering.master_port);
  if (!shared.expected_fingerprint.empty()) {
    terms.check = [&shared, quiet = ctx.with_log([](roster::log_level, std::string_view) {
    })](const roster::resolution& list) { return check_fingerprint(list, shared, quiet); };
  }
  roster::resolver source{sources{shared}};
  auto peers = protocol::meet_by(protocol::reader_of(source), *options, terms,
                                 shared.timeout ? ctx.with_timeout(*shared.timeout) : ctx);
  clear_progress();
  if (!peers) return peers.error();
  if (auto same = check_fingerprint(peers->cluster(), shared, ctx); !same) return same.error();
  const auto held = std::make_shared<roster::meeting>(*std::move(peers));
  return held_meeting{held->cluster(), held->id(), [held] { return held->outlast_exec(); }};
}

roster::result<roster::job_outcome> run_agent(sources source, const roster::os::command& wanted,
                                              const roster::run_options& options, bool verbose,
                                              std::string& summary, const roster::context& ctx) {
  using roster::detail::announcement;
  const auto announce = [verbose, &summary](announcement kind, const std::string& line) {
    if (kind == announcement::summary) {
      summary = line;
      return;
    }
    if (kind == announcement::repeatable_warning) return warn(line);
    clear_progress();
    // What goes wrong again in another round is news.
    if (kind == announcement::later_round) forget_warnings();
    if (kind != announcement::first_round || verbose) note(line);
  };
  roster::resolver hosts{std::move(source)};
  return roster::detail::run_job_by(roster::detail::protocol::reader_of(hosts),
                                    hosts.policy().notices(), wanted, options, announce, ctx);
}

roster::result<roster::job_status> read_job_status(const roster::control_options& options,
                                                   const roster::context& ctx) {
  return roster::read_job_status(options, ctx);
}

roster::result<roster::job_stacks> read_job_stacks(const roster::control_options& options,
                                                   const roster::context& ctx) {
  return roster::read_job_stacks(options, ctx);
}

roster::result<void> stop_job(const roster::control_options& options, const roster::context& ctx) {
  return roster::stop_job(options, ctx);
}

roster::result<void> restart_job(const roster::control_options& options,
                                 const roster::context& ctx) {
  return roster::restart_job(options, ctx);
}

roster::result<void> drain_host(const std::string& host, const roster::control_options& options,
                                const roster::context& ctx) {
  return roster::drain_host(host, options, ctx);
}

}  // namespace cli
