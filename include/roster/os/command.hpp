#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <roster/detail/message.hpp>

namespace roster::os {

/// A program to run. No shell is involved.
struct command {
  /// A path, or a name to look for on the context's `PATH`.
  std::string program;
  /// The words after the program's name.
  std::vector<std::string> arguments{};
  /// Names and values, on top of this process's own variables.
  std::vector<std::pair<std::string, std::string>> environment{};
  /// All of its standard input.
  std::string input{};
  /// The bytes to keep of each output stream. The rest is read and dropped.
  std::size_t output_limit = std::size_t{4} << 20U;
};

/// How a program ended, and what it wrote.
struct process_outcome {
  int status = 0;          ///< The exit status; -1 after a signal.
  int signal = 0;          ///< The signal that ended it, or 0.
  std::string out{};       ///< Its standard output.
  std::string err{};       ///< Its standard error.
  bool truncated = false;  ///< Whether either stream went past the limit.

  /// Whether it exited with status 0.
  bool ok() const noexcept { return status == 0; }

  /// `exited with status 3` or `was ended by signal 9`.
  std::string ending() const {
    return signal != 0 ? detail::cat("was ended by signal ", signal)
                       : detail::cat("exited with status ", status);
  }
};

}  // namespace roster::os
