#pragma once

#include <functional>
#include <string>
#include <vector>

#include <roster/context.hpp>

namespace CLI {
class App;
}

namespace cli {

/// What a subcommand is run with, besides its flags.
struct invocation {
  roster::context ctx;               ///< Cancelled by Ctrl-C.
  std::vector<std::string> command;  ///< What follows `--`.
  bool is_script = false;  ///< Whether the command of `run` has come without `--`, as for torchrun.
  /// The other words of `run`: each source, and each flag with its value.
  std::vector<std::vector<std::string>> typed{};
};

/// Runs a subcommand. A failure exits with 1; throwing `CLI::ValidationError` exits with 2,
/// and `CLI::RuntimeError` silently with its status.
using action = std::function<roster::result<void>(const invocation&)>;

/// Each declares one subcommand's flags, and returns what runs it.
///@{
action declare_resolve(CLI::App& command);
action declare_check(CLI::App& command);
action declare_watch(CLI::App& command);
action declare_exec(CLI::App& command);
action declare_run(CLI::App& command);
action declare_status(CLI::App& command);
action declare_stop(CLI::App& command);
action declare_restart(CLI::App& command);
action declare_drain(CLI::App& command);
action declare_doctor(CLI::App& command);
action declare_world_size(CLI::App& command);
action declare_up(CLI::App& command);
action declare_down(CLI::App& command);
action declare_dist_test(CLI::App& command);
action declare_completion(CLI::App& command);
action declare_man(CLI::App& command);
///@}

/// One subcommand of `roster`.
struct subcommand {
  const char* name;              ///< As it is typed.
  const char* summary;           ///< For `--help`.
  action (*declare)(CLI::App&);  ///< One of the functions above.
  bool starts_servers = false;   ///< It must end them again, whatever interrupts it.
};

/// In the order of `roster --help`.
inline constexpr subcommand subcommands[] = {
    {"resolve", "Print the cluster", declare_resolve},
    {"check", "Find what would make the job hang", declare_check},
    {"watch", "Follow changes in the cluster", declare_watch},
    {"exec", "Set the job's variables, then execute a command", declare_exec},
    {"run", "Start a job's processes on this host, and keep them running", declare_run},
    {"status", "Show how a running job stands", declare_status},
    {"stop", "Let a running job save, and end it on all hosts", declare_stop},
    {"restart", "Let a running job save, and start its workers again", declare_restart},
    {"drain", "Let a running job save, and take a host out of it", declare_drain},
    {"doctor", "Diagnose this VM, a TPU or a cluster", declare_doctor},
    {"world-size", "Write rank and world size to GCE VMs", declare_world_size},
    {"up", "Start a test cluster of TensorFlow servers", declare_up, true},
    {"down", "Remove a test cluster", declare_down, true},
    {"dist-test", "Test a cluster by training a model on it", declare_dist_test, true},
    {"completion", "Print a script that makes a shell complete these flags", declare_completion},
    {"man", "Print the man page", declare_man},
};

/// Whether a program and its arguments follow `--` in the subcommand of this name.
inline bool takes_command(const std::string& name) {
  return name == "exec" || name == "run";
}

/// What `roster` does, in one line.
inline constexpr const char* purpose =
    "Tells each process of a distributed job who its peers are and which one it is.";

/// What the exit statuses mean.
inline constexpr const char* exit_statuses = "Exit status: 0 done, 1 failed, 2 wrong usage.";

}  // namespace cli
