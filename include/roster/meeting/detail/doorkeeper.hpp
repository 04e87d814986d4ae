#pragma once

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include <roster/meeting/detail/session.hpp>

namespace roster::detail::protocol {

[[noreturn]] inline void keep_the_door(session& closed, const descriptor& end) {
  // Out of reach of the terminal, and of whoever waits for the end of the job's output.
  ::setsid();
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_DFL);
  const descriptor nothing{::open("/dev/null", O_RDWR)};
  for (int stream = 0; stream < 3; ++stream) {
    if ((::fcntl(stream, F_GETFD) & FD_CLOEXEC) == 0) ::dup2(nothing.get(), stream);
  }
  closed.answer_calls_until(end);
  ::_exit(0);
}

/// Starts a process that answers calls for a session that has been closed. It reads a pipe whose
/// other end outlasts `exec`, and so ends with this process and its heirs.
inline result<void> leave_doorkeeper(session& closed) {
  int ends[2] = {};
  if (::pipe2(ends, O_CLOEXEC) != 0) return system_failure("open", "a pipe");
  const descriptor end{ends[0]};
  descriptor writer{ends[1]};
  // Twice, so that the program that follows has no child that it does not know of.
  const pid_t middle = ::fork();
  if (middle < 0) return system_failure("start", "a process");
  if (middle == 0) {
    writer = descriptor{};
    const pid_t keeper = ::fork();
    if (keeper == 0) keep_the_door(closed, end);
    ::_exit(keeper < 0 ? 1 : 0);
  }
  int status = 0;
  while (::waitpid(middle, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) return system_failure("start", "a process", EAGAIN);
  // Above the numbers that shell scripts take for their own.
  if (::fcntl(writer.get(), F_DUPFD, 10) < 0) return system_failure("keep", "a pipe");
  return {};
}

}  // namespace roster::detail::protocol
