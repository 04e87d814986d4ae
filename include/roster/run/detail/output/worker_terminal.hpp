#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <utility>

#include <roster/os/detail/child.hpp>

// A host's only worker writes to pseudo-terminals, so that the agent still sees its output. It
// reads the real terminal itself.
namespace roster::detail {

/// Gives a pseudo-terminal the size of this process's stream of that number.
inline void copy_window_size(int stream, const descriptor& terminal) {
  winsize size{};
  if (::ioctl(stream, TIOCGWINSZ, &size) == 0) ::ioctl(terminal.get(), TIOCSWINSZ, &size);
}

/// Stands in for this process's stream of that number. It is a pipe if that is no terminal, or if
/// the system has no pseudo-terminals.
inline result<child_stream> open_output_like(int stream) {
  if (::isatty(stream) != 1) return open_child_stream(stream);
  constexpr int how = O_RDWR | O_NOCTTY | O_CLOEXEC;
  descriptor ours{::posix_openpt(how | O_NONBLOCK)};
  char path[64];
  const bool is_open = ours && ::grantpt(ours.get()) == 0 && ::unlockpt(ours.get()) == 0 &&
                       ::ptsname_r(ours.get(), path, sizeof path) == 0;
  descriptor theirs{is_open ? ::open(path, how) : -1};
  termios modes{};
  if (!theirs || ::tcgetattr(theirs.get(), &modes) != 0) return open_child_stream(stream);
  // The real terminal adds the carriage returns, and log files get none.
  modes.c_oflag &= ~tcflag_t{OPOST};
  ::tcsetattr(theirs.get(), TCSANOW, &modes);
  copy_window_size(stream, ours);
  return child_stream{std::move(ours), std::move(theirs)};
}

/// A line editor that is killed leaves the terminal without echo.
class terminal_modes {
 public:
  /// Unless the output goes to another program, such as a pager, which sets the modes itself.
  void save() {
    termios now{};
    if (is_ours() && ::tcgetattr(STDIN_FILENO, &now) == 0) saved_ = now;
  }

  void restore() {
    const auto modes = std::exchange(saved_, std::nullopt);
    if (modes && is_ours()) ::tcsetattr(STDIN_FILENO, TCSANOW, &*modes);
  }

 private:
  static bool is_ours() {
    const pid_t foreground = ::tcgetpgrp(STDIN_FILENO);
    return ::isatty(STDOUT_FILENO) == 1 && (foreground <= 0 || foreground == ::getpgrp());
  }

  std::optional<termios> saved_;
};

}  // namespace roster::detail
