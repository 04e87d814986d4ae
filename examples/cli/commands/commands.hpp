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
action declare_doctor(CLI::App& command);
action declare_world_size(CLI::App& command);
action declare_up(CLI::App& command);
action declare_down(CLI::App& command);
action declare_dist_test(CLI::App& command);
///@}

}  // namespace cli
