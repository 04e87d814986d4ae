#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <utility>

#include <roster/os/detail/child.hpp>

// A host's only worker writes to a pseudo-terminal, so that the agent still sees its output.
namespace roster::detail {

inline bool is_same_file(int one, int other) {
  struct stat a {};
  struct stat b {};
  return ::fstat(one, &a) == 0 && ::fstat(other, &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

/// Gives a pseudo-terminal the size of this process's stream of that number.
inline void copy_window_size(int stream, const descriptor& terminal) {
  winsize size{};
  if (::ioctl(stream, TIOCGWINSZ, &size) == 0) ::ioctl(terminal.get(), TIOCSWINSZ, &size);
}

/// Stands in for this process's stream of that number. It is nothing if that is no terminal, or if
/// the system has no pseudo-terminals.
inline std::optional<child_stream> open_terminal_like(int stream) {
  if (::isatty(stream) != 1) return std::nullopt;
  constexpr int how = O_RDWR | O_NOCTTY | O_CLOEXEC;
  descriptor ours{::posix_openpt(how | O_NONBLOCK)};
  char path[64];
  const bool is_open = ours && ::grantpt(ours.get()) == 0 && ::unlockpt(ours.get()) == 0 &&
                       ::ptsname_r(ours.get(), path, sizeof path) == 0;
  descriptor theirs{is_open ? ::open(path, how) : -1};
  termios modes{};
  if (!theirs || ::tcgetattr(theirs.get(), &modes) != 0) return std::nullopt;
  // The real terminal adds the carriage returns, and log files get none.
  modes.c_oflag &= ~tcflag_t{OPOST};
  ::tcsetattr(theirs.get(), TCSANOW, &modes);
  copy_window_size(stream, ours);
  return child_stream{std::move(ours), std::move(theirs)};
}

}  // namespace roster::detail
