#pragma once

#include <poll.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/os/detail/child.hpp>

namespace roster {
namespace os {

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

}  // namespace os

namespace detail {

class process_run {
 public:
  explicit process_run(const os::command& wanted) : wanted_{wanted}, unsent_{wanted.input} {}

  result<void> start(const context& ctx) {
    const auto path = find_program(wanted_.program, ctx);
    if (!path) return path.error();
    for (int number = 0; number < 3; ++number) {
      auto opened = open_child_stream(number);
      if (!opened) return opened.error();
      streams_[number] = std::move(*opened);
    }
    // Python finds its installation through the first word, so that is the path that was found.
    std::vector<std::string> words{*path};
    words.insert(words.end(), wanted_.arguments.begin(), wanted_.arguments.end());
    return child_.start(*path, std::move(words), environment_with(wanted_.environment), streams_);
  }

  result<os::process_outcome> finish(const context& ctx) {
    for (;;) {
      if (auto go = ctx.may_continue(); !go) return go.error().within("running " + wanted_.program);
      const auto status = child_.ending();
      if (!status) return status.error();
      feed();
      collect(streams_[1].ours, outcome_.out);
      collect(streams_[2].ours, outcome_.err);
      // The streams' end is not waited for: a daemon that the child started may hold them open.
      if (*status) return conclude(**status);
      pause();
    }
  }

 private:
  void feed() {
    descriptor& sink = streams_[0].ours;
    if (!sink) return;
    const auto count = ::send(sink.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count > 0) unsent_.remove_prefix(static_cast<std::size_t>(count));
    if (count < 0 || unsent_.empty()) sink = descriptor{};
  }

  // Takes as much as the largest pipe holds, and no more, so an endless writer meets the deadline.
  void collect(descriptor& source, std::string& text) {
    char block[16384];
    for (int blocks = 0; source && blocks < 64; ++blocks) {
      const auto count = ::read(source.get(), block, sizeof block);
      if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
      if (count <= 0) source = descriptor{};
      const auto size = static_cast<std::size_t>(std::max<ssize_t>(count, 0));
      const std::size_t room = wanted_.output_limit - text.size();
      text.append(block, std::min(size, room));
      outcome_.truncated = outcome_.truncated || size > room;
    }
  }

  void pause() const {
    pollfd wanted[] = {{streams_[0].ours.get(), POLLOUT, 0},
                       {streams_[1].ours.get(), POLLIN, 0},
                       {streams_[2].ours.get(), POLLIN, 0}};
    const bool about_to_end = !streams_[1].ours && !streams_[2].ours;
    ::poll(wanted, 3, about_to_end ? 1 : static_cast<int>(cancellation_latency.count()));
  }

  os::process_outcome conclude(int status) {
    outcome_.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    outcome_.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return std::move(outcome_);
  }

  const os::command& wanted_;
  std::string_view unsent_;
  child_stream streams_[3];
  child child_;
  os::process_outcome outcome_;
};

}  // namespace detail

namespace os {

/// Runs a program to its end, in a process group of its own that is killed at the deadline or on
/// cancellation. Any exit status is a success here. A missing program is `errc::absent`.
inline result<process_outcome> run(const command& wanted, const context& ctx = {}) {
  if (auto go = ctx.may_continue(); !go) return go.error().within("running " + wanted.program);
  detail::process_run running{wanted};
  if (auto started = running.start(ctx); !started) return started.error();
  return running.finish(ctx.with_default_timeout());
}

}  // namespace os
}  // namespace roster
