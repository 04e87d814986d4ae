#include <algorithm>
#include <exception>
#include <iterator>
#include <map>
#include <string>
#include <string_view>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <roster/version.hpp>

#include "commands/commands.hpp"
#include "output/console.hpp"
#include "signals.hpp"

namespace cli {
namespace {

enum exit_status { exit_done = 0, exit_failed = 1, exit_wrong_usage = 2 };

struct subcommand {
  const char* name;
  const char* summary;
  action (*declare)(CLI::App&);
};

constexpr subcommand subcommands[] = {
    {"resolve", "Print the cluster", declare_resolve},
    {"check", "Find what would make the job hang", declare_check},
    {"watch", "Follow changes in the cluster", declare_watch},
    {"exec", "Become a command, with the job's variables set", declare_exec},
    {"doctor", "Diagnose this VM, a TPU or a cluster", declare_doctor},
    {"world-size", "Write rank and world size to GCE VMs", declare_world_size},
    {"up", "Start a test cluster of TensorFlow servers", declare_up},
    {"down", "Remove a test cluster", declare_down},
    {"dist-test", "Prove a cluster by training a model on it", declare_dist_test},
};

int run_command_line(int argc, char** argv) {
  CLI::App app{"Tells each process of a distributed job who its peers are and which one it is.",
               "roster"};
  app.set_version_flag("--version", "roster " + std::string{roster::version});
  app.require_subcommand(0, 1);
  app.footer("Each subcommand has its own --help. Exit status: 0 done, 1 failed, 2 wrong usage.");
  std::map<const CLI::App*, action> actions;
  const std::string_view first_word = argc > 1 ? argv[1] : "";
  const bool named =
      std::any_of(std::begin(subcommands), std::end(subcommands),
                  [first_word](const subcommand& each) { return each.name == first_word; });
  for (const subcommand& each : subcommands) {
    // Declaring the others' flags would take milliseconds.
    if (named && each.name != first_word) continue;
    CLI::App* command = app.add_subcommand(each.name, each.summary)->footer("");
    actions[command] = each.declare(*command);
  }

  // What follows `exec ... --` is another program's, and CLI11 must not read it.
  char** end = argv + argc;
  invocation call{cancel_on_signals(), {}};
  if (first_word == "exec") {
    end = std::find(argv + 1, end, std::string_view{"--"});
    if (end != argv + argc) call.command.assign(end + 1, argv + argc);
  }

  try {
    app.parse(static_cast<int>(end - argv), argv);
    if (app.get_subcommands().empty()) throw CLI::ValidationError{"a subcommand is required"};
    const auto outcome = actions.at(app.get_subcommands().front())(call);
    if (outcome) return exit_done;
    complain(outcome.error().message());
    return exit_failed;
  } catch (const CLI::Success& asked) {
    return app.exit(asked);
  } catch (const CLI::Error& misuse) {
    const auto chosen = app.get_subcommands();
    complain(misuse.what());
    note("see `roster " + (chosen.empty() ? "" : chosen.front()->get_name() + " ") + "--help`");
    return exit_wrong_usage;
  }
}

}  // namespace
}  // namespace cli

int main(int argc, char** argv) {
  try {
    return cli::run_command_line(argc, argv);
  } catch (const std::exception& thrown) {
    cli::complain(thrown.what());
    return cli::exit_failed;
  }
}
