#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/os/process.hpp>

// Processes that may outlive the command. They are known again by a variable in their environment,
// which a process that has merely inherited an id does not have.
namespace cli {

/// A child in a session of its own, out of reach of the terminal's Ctrl-C.
class background_process {
 public:
  /// Files for a child's output; an empty name leaves it the command's own stream.
  struct outputs {
    std::string out{};
    std::string err{};
    int out_pipe = -1;  ///< In place of `out`.
  };

  /// Starts `command`; its `input` is not used.
  static roster::result<background_process> start(const roster::os::command& command,
                                                  const outputs& files, const roster::context& ctx);

  /// How it ended, once it has.
  const std::optional<roster::os::process_outcome>& ending();

  /// Kills its group if it still runs, and waits for it.
  void kill();

 private:
  explicit background_process(pid_t id) : id_{id} {}

  pid_t id_;
  std::optional<roster::os::process_outcome> ending_;
};

/// Kills every process that has this variable and value, waits until they are gone, and says
/// whether there were any.
roster::result<bool> kill_labelled(const std::pair<std::string, std::string>& label,
                                   const roster::context& ctx);

}  // namespace cli
