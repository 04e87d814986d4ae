#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <CLI/App.hpp>

#include "backends/meeting.hpp"
#include "commands/commands.hpp"
#include "flag_types.hpp"
#include "output/console.hpp"
#include "output/status_output.hpp"

// `status`, `stop`, `restart` and `drain`.
namespace cli {
namespace {

struct control_flags {
  roster::control_options options;
  std::string host;
  std::string (*render)(const roster::job_status&, const maybe_stacks&) = status_table;
  bool wants_stacks = false;
};

std::shared_ptr<control_flags> add_control_flags(CLI::App& command, const std::string& footer) {
  auto flags = std::make_shared<control_flags>();
  command
      .add_option("--run-id", flags->options.run_id,
                  "The job, if this host has several (default:\nROSTER_RUN_ID, or the scheduler's "
                  "job)")
      ->check(refuse_empty)
      ->type_name("TEXT");
  command.add_option("--pid", flags->options.pid, "The job's agent, if the jobs have no run ids")
      ->check(CLI::Range(1, INT32_MAX).description(""))
      ->type_name("N");
  command.footer("Run it on any host of the job, as the job's user or as root.\n" + footer);
  return flags;
}

roster::result<void> confirm(roster::result<void> outcome, const std::string& line) {
  if (outcome) note(line);
  return outcome;
}

roster::result<void> show_status(const control_flags& flags, const invocation& call) {
  if (flags.wants_stacks && flags.render == status_prometheus)
    throw CLI::ValidationError{"--stacks", "it needs the format table or json"};
  const roster::context ctx = with_console_log(call.ctx, false);
  const auto job = cli::read_job_status(flags.options, ctx);
  if (!job) return job.error();
  if (!flags.wants_stacks) return print(flags.render(*job, std::nullopt));
  const auto stacks = cli::read_job_stacks(flags.options, ctx);
  // The status shows why there are none.
  auto printed = print(flags.render(*job, stacks ? maybe_stacks{*stacks} : std::nullopt));
  return printed && !stacks ? stacks.error() : printed;
}

}  // namespace

action declare_status(CLI::App& command) {
  const auto flags = add_control_flags(command, "");
  add_choice<decltype(flags->render), decltype(flags->render)>(
      command, "--format", flags->render,
      {{"table", status_table}, {"json", status_json}, {"prometheus", status_prometheus}},
      "table (the default), json or prometheus")
      ->type_name("FORMAT");
  command.add_flag(
      "--stacks", flags->wants_stacks,
      "Show where each rank is now, with the odd ones first\n(Python's stacks need py-spy)");
  return [flags](const invocation& call) { return show_status(*flags, call); };
}

action declare_stop(CLI::App& command) {
  const auto flags = add_control_flags(
      command, "It returns when all workers have stopped. Every agent exits with 143.");
  return [flags](const invocation& call) {
    return confirm(cli::stop_job(flags->options, with_console_log(call.ctx, false)),
                   "the job has stopped");
  };
}

action declare_restart(CLI::App& command) {
  const auto flags = add_control_flags(
      command, "It returns when the next round has started. It uses up no restart.");
  return [flags](const invocation& call) {
    return confirm(cli::restart_job(flags->options, with_console_log(call.ctx, false)),
                   "the job has restarted");
  };
}

action declare_drain(CLI::App& command) {
  const auto flags = add_control_flags(
      command, "It returns when the host has left. That host's agent exits with 143.");
  command
      .add_option("HOST", flags->host,
                  "A name or an address as `roster status` shows it\n(default: this host)")
      ->check(refuse_empty);
  return [flags](const invocation& call) {
    return confirm(cli::drain_host(flags->host, flags->options, with_console_log(call.ctx, false)),
                   (flags->host.empty() ? "this host" : flags->host) + " has left the job");
  };
}

}  // namespace cli
