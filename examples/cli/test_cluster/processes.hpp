#pragma once

#include <string>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/os/detail/child.hpp>

// Processes that may outlive the command. They are known again by a variable in their environment,
// which a process that has merely inherited an id does not have.
namespace cli {

/// Starts `command` in a session of its own, out of reach of the terminal's Ctrl-C. It reads no
/// input, and writes to the descriptors given; -1 leaves it the command's own stream.
roster::result<roster::detail::child> start_detached(const roster::os::command& command, int out,
                                                     int err, const roster::context& ctx);

/// Opens a file to append a child's output to.
roster::result<roster::detail::descriptor> open_log(const std::string& path);

/// Kills every process that has this variable and value, waits until they are gone, and says
/// whether there were any.
roster::result<bool> kill_labelled(const std::pair<std::string, std::string>& label,
                                   const roster::context& ctx);

}  // namespace cli
