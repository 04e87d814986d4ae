#pragma once

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>

#include <roster/context.hpp>
#include <roster/run/detail/process/worker_input.hpp>

namespace roster::detail {

/// Passes the keys of this process's terminal on to a worker's, which then echoes and edits them.
/// Ctrl-C and Ctrl-Z still signal this process. It never blocks.
class key_relay {
 public:
  key_relay() = default;
  key_relay(key_relay&& other) noexcept
      : target_{std::move(other.target_)}, saved_{std::exchange(other.saved_, std::nullopt)} {}
  ~key_relay() { end(); }

  /// Without a `target`, it does nothing.
  void begin(descriptor target) { target_ = std::move(target); }

  void end() {
    if (saved_ && is_in_foreground()) ::tcsetattr(STDIN_FILENO, TCSANOW, &*saved_);
    saved_.reset();
    unsent_.clear();
    target_ = descriptor{};
  }

  /// What to wait for. A shell that has had the terminal in between has set it back.
  pollfd watch() {
    termios modes{};
    if (!target_ || !is_in_foreground() || ::tcgetattr(STDIN_FILENO, &modes) != 0)
      return {-1, 0, 0};
    if ((modes.c_lflag & ICANON) != 0) {
      saved_ = modes;
      modes.c_lflag &= ~tcflag_t{ICANON | ECHO | IEXTEN};
      modes.c_iflag &= ~tcflag_t{ICRNL};
      modes.c_cc[VMIN] = modes.c_cc[VTIME] = 0;
      ::tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    return {unsent_.empty() ? STDIN_FILENO : -1, POLLIN, 0};
  }

  /// When to `watch` and `pump` again, since nothing tells of a return to the foreground.
  clock::time_point due() const {
    return target_ ? from_now(std::chrono::milliseconds{100}) : clock::time_point::max();
  }

  void pump(const pollfd& polled) {
    if ((polled.revents & (POLLHUP | POLLERR)) != 0) return end();
    if (polled.revents != 0 && is_in_foreground()) {
      char keys[1024];
      const auto count = ::read(STDIN_FILENO, keys, sizeof keys);
      if (count > 0) unsent_.assign(keys, static_cast<std::size_t>(count));
    }
    if (unsent_.empty()) return;
    const auto count = ::write(target_.get(), unsent_.data(), unsent_.size());
    if (count > 0) unsent_.erase(0, static_cast<std::size_t>(count));
  }

 private:
  static bool is_in_foreground() { return share_standard_input() == input_sharing::all; }

  descriptor target_;
  std::optional<termios> saved_;
  std::string unsent_;
};

}  // namespace roster::detail
