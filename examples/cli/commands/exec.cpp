#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <CLI/App.hpp>

#include <roster/ops/job_variables.hpp>

#include "backends/meeting.hpp"
#include "commands/check.hpp"
#include "commands/commands.hpp"
#include "commands/runnable.hpp"
#include "output/console.hpp"
#include "output/formats.hpp"
#include "signals.hpp"
#include "sources.hpp"
#include "text.hpp"

namespace cli {
namespace {

struct exec_flags {
  source_flags shared;
  meeting_flags meeting;
  render_options rendering;
};

roster::result<void> become(std::vector<std::string> command,
                            std::vector<roster::job_variable> variables,
                            const roster::context& ctx) {
  variables.push_back({"ROSTER_SECRET", std::nullopt});
  for (const auto& [name, value] : variables) {
    if ((value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str())) != 0) {
      return cannot("set", name);
    }
  }
  std::vector<char*> arguments(command.size() + 1, nullptr);
  std::transform(command.begin(), command.end(), arguments.begin(),
                 [](std::string& word) { return word.data(); });

  restore_signals();
  if (auto go = ctx.may_continue(); !go) return go;
  ::execvp(arguments.front(), arguments.data());
  return cannot("run", command.front());
}

// Two members could read different lists, and nothing else would keep them from starting so.
bool meets_unasked(const CLI::App& command, const source_flags& shared) {
  const auto may_differ = [&shared](const source_string& each) {
    const source_traits traits = shared.kind_of(each).traits();
    return traits.remote && !traits.is_fixed;
  };
  return std::any_of(shared.sources.begin(), shared.sources.end(), may_differ) &&
         (shared.expected_fingerprint.empty() || has_meeting_flag(command));
}

roster::error with_way_out(const roster::error& failure) {
  using roster::errc;
  const errc code = failure.code();
  if (code != errc::timeout && code != errc::unsupported && code != errc::limit_exceeded)
    return failure;
  return failure.with_hint("to start without a meeting, give --no-meet");
}

roster::result<void> meet_and_exec(const exec_flags& flags, const invocation& call,
                                   const roster::context& ctx) {
  // Once this member has accepted the list, the others start without waiting for its command.
  if (auto runnable = check_runnable(call.command.front(), ctx); !runnable) return runnable;
  auto peers = meet(flags.meeting, flags.shared, flags.rendering, call.command, ctx);
  if (!peers) return flags.meeting.wanted ? peers.error() : with_way_out(peers.error());
  const roster::resolution& agreed = peers->cluster;
  if (auto sound = require_sound_as_known(agreed, call.ctx); !sound) return sound;
  // This must come before the name lookups for the variables, because those start threads.
  if (auto kept = peers->outlast_exec(); !kept)
    warn("latecomers will not be told that the job has started: " + kept.error().message());
  auto variables = variables_for(agreed, flags.rendering, ctx);
  if (!variables) return variables.error();
  variables->push_back({"ROSTER_MEETING", peers->id});
  return become(call.command, std::move(*variables), ctx);
}

roster::result<void> run_exec(const CLI::App& command, exec_flags& flags, const invocation& call) {
  if (call.command.empty()) {
    throw CLI::ValidationError{"no command is given; write roster exec [SOURCE...] -- COMMAND..."};
  }
  const source_flags& shared = flags.shared;
  const roster::context ctx = with_console_log(call.ctx, shared.verbose);
  flags.rendering.tasks_per_host = shared.tasks_per_host;
  const bool meets =
      flags.meeting.wanted || (!flags.meeting.refused && meets_unasked(command, shared));
  if (!meets) refuse_meeting_flags(command);
  // TensorFlow's evaluator may stand outside the cluster, and then nobody calls it to the meeting.
  const bool may_be_unlisted =
      !flags.meeting.wanted && shared.task && shared.task->job == "evaluator";
  if (meets && !may_be_unlisted) return meet_and_exec(flags, call, ctx);
  auto found = sources{shared}.until_group_is_whole().until_listed().snapshot(ctx);
  if (!found) return found.error();
  if (meets && found->spec().find("evaluator") != nullptr) return meet_and_exec(flags, call, ctx);
  if (auto sound = require_sound(*found, {shared.task}, call.ctx); !sound) return sound;
  found = identify(std::move(*found), shared, need_self::yes, ctx);
  if (!found) return found.error();
  inherit_coordinator(flags.rendering, *found, ctx);
  auto variables = variables_for(*found, flags.rendering, ctx);
  if (!variables) return variables.error();
  return become(call.command, std::move(*variables), ctx);
}

}  // namespace

action declare_exec(CLI::App& command) {
  const auto flags = std::make_shared<exec_flags>();
  add_source_flags(command, flags->shared);
  add_optional_meeting_flags(command, flags->meeting);
  add_coordinator_flags(command, flags->rendering);
  command.footer(command.get_footer() +
                 "\n\nThe command follows --, as in: roster exec gce -- torchrun train.py\n"
                 "If the source knows its size, --wait-for all is implied.\n"
                 "With gce, ec2, k8s, dns or command:, --meet is implied too.");
  return [flags, &command](const invocation& call) { return run_exec(command, *flags, call); };
}

}  // namespace cli
