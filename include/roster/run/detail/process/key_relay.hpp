#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <optional>
#include <utility>

#include <roster/context.hpp>
#include <roster/run/detail/process/worker_input.hpp>

namespace roster::detail {

/// A lone worker reads the real terminal, but a pager or curses asks for single keys on the one
/// that it writes to. Only then does this touch the real one, so what is typed for the shell stays
/// there.
class key_relay {
 public:
  key_relay() = default;
  key_relay(key_relay&& other) noexcept
      : terminal_{std::move(other.terminal_)}, saved_{std::exchange(other.saved_, std::nullopt)} {}
  ~key_relay() { end(); }

  /// With the agent's end of the worker's terminal, if it has one.
  void begin(descriptor terminal) {
    terminal_ = std::move(terminal);
    termios modes{};
    if (terminal_ && ::tcgetattr(STDIN_FILENO, &modes) == 0) saved_ = modes;
  }

  /// A line editor that was killed has left the terminal without echo.
  void end() {
    if (saved_ && is_in_foreground()) ::tcsetattr(STDIN_FILENO, TCSANOW, &*saved_);
    saved_.reset();
    terminal_ = descriptor{};
    wants_keys_ = false;
  }

  /// When to call `tick`, since nothing tells of a change of modes.
  clock::time_point due() const {
    if (!saved_) return clock::time_point::max();
    return from_now(std::chrono::milliseconds{wants_keys_ ? 20 : 250});
  }

  void tick() {
    if (!saved_ || !is_in_foreground()) return;
    const bool wanted_keys = std::exchange(wants_keys_, !reads_lines(terminal_.get()));
    termios modes = *saved_;
    if (wants_keys_) modes.c_lflag &= ~tcflag_t{ICANON | ECHO};
    if (wants_keys_ ? reads_lines(STDIN_FILENO) : wanted_keys)
      ::tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    if (wants_keys_) pass_unread_keys();
  }

 private:
  static bool is_in_foreground() { return share_standard_input() == input_sharing::all; }

  static bool reads_lines(int terminal) {
    termios modes{};
    return ::tcgetattr(terminal, &modes) != 0 || (modes.c_lflag & ICANON) != 0;
  }

  // curses takes them from standard input at once, while a pager waits at standard error.
  void pass_unread_keys() {
    int waiting = 0;
    if (::ioctl(STDIN_FILENO, FIONREAD, &waiting) != 0 || waiting == 0) {
      passes_at_ = clock::time_point::max();
      return;
    }
    passes_at_ = std::min(passes_at_, from_now(std::chrono::milliseconds{40}));
    if (clock::now() < passes_at_) return;
    passes_at_ = clock::time_point::max();
    char keys[256];
    // Opened anew so as not to block, in case the worker has taken them after all.
    const descriptor real{::open("/proc/self/fd/0", O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
    const auto count = ::read(real ? real.get() : STDIN_FILENO, keys, sizeof keys);
    if (count <= 0) return;
    [[maybe_unused]] const auto passed =
        ::write(terminal_.get(), keys, static_cast<std::size_t>(count));
  }

  descriptor terminal_;
  std::optional<termios> saved_;
  clock::time_point passes_at_ = clock::time_point::max();
  bool wants_keys_ = false;
};

}  // namespace roster::detail
