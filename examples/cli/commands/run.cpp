#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <CLI/App.hpp>

#include <roster/run/process_count.hpp>

#include "backends/lease.hpp"
#include "backends/meeting.hpp"
#include "commands/commands.hpp"
#include "commands/run_flags.hpp"
#include "commands/run_hosts.hpp"
#include "flag_types.hpp"
#include "meeting_flags.hpp"
#include "output/console.hpp"
#include "output/formats.hpp"
#include "signals.hpp"
#include "sources.hpp"
#include "text.hpp"
#include "torchrun/flags.hpp"

namespace cli {
namespace {

roster::result<void> count_processes(run_flags& flags, const roster::context& ctx) {
  const std::string& text = flags.processes;
  if (text.empty()) return {};
  const auto count = roster::detail::count_workers(text, ctx);
  if (!count && !flags.torchrun.is_typed("--nproc-per-node"))
    return count.error().within(flags.torchrun.origin_of("--nproc-per-node"));
  if (!count && count.error().code() == roster::errc::invalid_input)
    throw CLI::ValidationError{"--nproc-per-node", count.error().message()};
  if (!count) return count.error();
  flags.options.processes = count->workers;
  flags.options.gpus = count->are_gpus ? count->workers : 0;
  return {};
}

roster::result<roster::run_options> run_options_for(const run_flags& flags,
                                                    const roster::context& ctx) {
  roster::run_options options = flags.options;
  auto meeting = meet_options_for(flags.meeting, flags.shared, ctx);
  if (!meeting) return meeting.error();
  options.meeting = std::move(*meeting);
  if (!flags.lease.empty()) {
    const std::string run_id = roster::detail::run_id_of(options.meeting, ctx);
    options.lease = or_usage_error("--lease", make_lease(flags.lease, run_id, flags.shared));
  }
  options.meeting_timeout = flags.shared.timeout.value_or(options.meeting_timeout);
  options.master_addr = flags.rendering.master_addr;
  options.master_port = flags.rendering.master_port;
  options.stop_signal = signal_for_workers;
  return options;
}

roster::result<void> run_run(CLI::App& command, run_flags& flags, const invocation& call) {
  if (call.command.empty()) {
    throw CLI::ValidationError{
        "no command is given; write roster run [SOURCE...] -- COMMAND..., or roster run "
        "[SOURCE...] SCRIPT.py"};
  }
  if (!flags.shared.expected_fingerprint.empty()) {
    throw CLI::ValidationError{
        "--expect-fingerprint",
        "roster run does not need it, because its hosts meet to agree on the list"};
  }
  const roster::context ctx = with_console_log(call.ctx, flags.shared.verbose);
  const auto user_signals = pipe_user_signals();
  if (!user_signals) return user_signals.error();
  flags.options.signal_pipe = *user_signals;
  if (auto taken = take_torchrun_variables(command, flags.torchrun, call); !taken) return taken;
  refuse_torchrun_features(flags.torchrun, call);
  if (auto counted = count_processes(flags, ctx); !counted) return counted;
  if (auto settled = settle_hosts(flags, call, ctx); !settled) return settled;
  const auto options = run_options_for(flags, ctx);
  if (!options) return options.error();
  sources source{flags.shared};
  const roster::os::command wanted = worker_command(flags.torchrun, call);
  note_ignored_flags(flags.torchrun);

  pass_signals_to_workers();
  put_times_in_log();
  std::string summary;
  const auto outcome =
      run_agent(std::move(source), wanted, *options, flags.shared.verbose, summary, ctx);
  clear_progress();
  const bool ends_by_signal = !outcome && interrupted();
  if (!ends_by_signal) complain(outcome ? outcome->failure : outcome.error().message());
  if (!summary.empty()) note(summary);
  if (ends_by_signal) end_by_first_signal();
  throw CLI::RuntimeError{outcome ? outcome->status : 1};
}

void add_running_flags(CLI::App& command, run_flags& flags) {
  constexpr const char* group = "Running";
  command
      .add_option("--nproc-per-node", flags.processes,
                  "How many workers to start on this host (default:\nthe source's count, or 1)")
      ->check(refuse_empty)
      ->type_name("N|gpu|cpu|auto")
      ->group(group);
  offer_words(command.get_option("--nproc-per-node"), {"gpu", "cpu", "auto"});
  command
      .add_option("--max-restarts", flags.options.max_restarts,
                  "How many times to restart the whole job after a\nworker fails (default: 0)")
      ->check(CLI::Range(0, INT32_MAX).description(""))
      ->type_name("N")
      ->group(group);
  add_seconds(command, "--max-backoff", flags.options.longest_backoff,
              "The longest pause between restarts when the job\nkeeps failing (default: 15)", true)
      ->group(group);
  add_seconds(command, "--grace", flags.options.grace,
              "How long workers have between SIGTERM and SIGKILL,\nand what they leave running has "
              "to finish (default: 30)",
              true)
      ->group(group);
  command
      .add_option("--log-dir", flags.options.log_dir,
                  "Save the output in a file for each rank and round")
      ->check(refuse_empty)
      ->type_name("DIR")
      ->group(group);
  add_parsed(command, "--show-ranks", flags.options.shown_ranks, parse_ranks,
             "Show only these ranks' output; log files and the\nreport of a failure stay whole")
      ->check(refuse_empty)
      ->type_name("N[,N...]")
      ->group(group);
  command
      .add_option("--events", flags.options.events,
                  "Append this host's events to a file, as lines of JSON")
      ->check(refuse_empty)
      ->type_name("PATH")
      ->group(group);
  command
      .add_flag("--wait-for-replacement", flags.options.wait_for_replacement,
                "Wait for a lost agent to be started again, even under\na batch scheduler")
      ->group(group);
  command
      .add_option("--preload", flags.options.preload,
                  "Restart Python workers from interpreters that have\nimported these already")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(refuse_empty)
      ->type_name("MODULE[,MODULE...]")
      ->group(group);
  command.add_option("--lease", flags.lease, "A lease that the leader must hold to run a round")
      ->check(refuse_empty)
      ->type_name("k8s:NAME|etcd:URL")
      ->group(group);
}

void add_failure_flags(CLI::App& command, roster::run_options& options) {
  constexpr const char* group = "Hangs and bad hosts";
  add_seconds(
      command, "--hang-timeout", options.hang_timeout,
      "End a round that has made no progress for this long,\nas a failure with the status 124")
      ->group(group);
  add_seconds(command, "--start-timeout", options.start_timeout,
              "The same before a round's first progress (default:\nten times --hang-timeout)")
      ->group(group);
  add_seconds(command, "--hang-warning", options.hang_warning,
              "The shortest time without progress that gets a\nwarning (default: 180)")
      ->group(group);
  command
      .add_option("--progress", options.progress,
                  "Only lines that hold this text are progress (default:\nany output of any rank)")
      ->check(refuse_empty)
      ->type_name("TEXT")
      ->group(group);
  command.add_option("--check", options.check, "A host joins a round only if this succeeds there")
      ->check(refuse_empty)
      ->type_name("SHELL-LINE")
      ->group(group);
  add_seconds(command, "--check-timeout", options.check_timeout,
              "A check that takes longer has failed (default: 60)")
      ->group(group);
  command
      .add_option("--fatal-status", options.fatal_statuses,
                  "A worker's statuses that are never retried")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 255).description(""))
      ->type_name("N[,N...]")
      ->group(group);
  add_seconds(command, "--restart-window", options.restart_window,
              "--max-restarts counts only the restarts within this\ntime")
      ->group(group);
}

}  // namespace

action declare_run(CLI::App& command) {
  const auto flags = std::make_shared<run_flags>();
  add_running_flags(command, *flags);
  add_failure_flags(command, flags->options);
  add_meeting_flags(command, flags->meeting);
  add_source_flags(command, flags->shared, {"--namespace", "--kubeconfig", "--context"});
  add_coordinator_flags(command, flags->rendering);
  add_torchrun_flags(command, flags->torchrun, flags->options, flags->meeting.options.run_id);
  command.get_option("--master-port")
      ->description("The coordinator's port (default: a free port,\nchosen for each round)");
  command.get_option("--wait-for")
      ->description(
          "The number of hosts; any more are spares. N may be\nMIN:MAX, `all` (a managed group's "
          "target "
          "size), or\n`any` (whoever is listed now)");
  command.footer(
      command.get_footer() +
      "\nIf nothing shows other hosts, the job runs on this machine alone.\n\n"
      "The command follows --, as in: roster run gce --nproc-per-node gpu -- python "
      "train.py\nA line for torchrun works too, with its other flags and PET_ variables:\n"
      "roster run --standalone --nproc_per_node 4 train.py --epochs 3\nThe exit status is that of "
      "the worker that caused the failure.");
  return [flags, &command](const invocation& call) { return run_run(command, *flags, call); };
}

}  // namespace cli
