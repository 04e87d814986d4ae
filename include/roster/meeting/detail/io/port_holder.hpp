#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <string>
#include <vector>

#include <roster/meeting/detail/io/node_thread.hpp>
#include <roster/os/detail/folder_names.hpp>
#include <roster/os/detail/unseen_process.hpp>

namespace roster::detail::protocol {

/// Becomes readable when this process ends. It is not open where the system has no such thing.
inline descriptor watch_own_end() {
#ifdef SYS_pidfd_open
  return descriptor{static_cast<int>(::syscall(SYS_pidfd_open, ::getpid(), 0))};
#else
  return descriptor{};
#endif
}

/// Lets go of the program's pipes and locks. Their numbers stay taken, as objects still hold them.
inline void release_files_but(const std::vector<int>& kept) {
  const descriptor nothing{::open("/dev/null", O_RDWR)};
  std::vector<std::string> names = folder_names("/proc/self/fd");
  if (names.empty()) names = {"0", "1", "2"};
  for (const std::string& name : names) {
    const auto number = static_cast<int>(parse_unsigned(name, INT_MAX).value_or(0));
    if (std::count(kept.begin(), kept.end(), number) == 0) ::dup2(nothing.get(), number);
  }
}

[[noreturn]] inline void hold_port(node_thread& closed, const descriptor& heirs_end,
                                   const descriptor& own_end) {
  // Out of reach of the terminal.
  ::setsid();
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_DFL);
  std::vector<int> kept{heirs_end.get(), own_end.get()};
  for (const descriptor& each : closed.ports()) kept.push_back(each.get());
  release_files_but(kept);
  closed.answer_calls_until(heirs_end);
  // Some programs, such as ssh, begin by closing the files that they have inherited.
  if (own_end) closed.answer_calls_until(own_end);
  ::_exit(0);
}

/// Starts a process that answers calls for a node whose thread has been closed. It reads a pipe
/// whose other end outlasts `exec`, and so ends when this process and all that inherit the pipe
/// have ended.
inline result<void> start_port_holder(node_thread& closed) {
  // They may be more than the limit on open files allows, since that has been put back.
  closed.close_links();
  int ends[2] = {};
  if (::pipe2(ends, O_CLOEXEC) != 0) return system_failure("open", "a pipe");
  const descriptor end{ends[0]};
  descriptor writer{ends[1]};
  const descriptor own_end = watch_own_end();
  const auto kept = start_unseen([&] {
    writer = descriptor{};
    hold_port(closed, end, own_end);
  });
  if (!kept) return kept.error();
  // Above the numbers that shell scripts take for their own.
  if (::fcntl(writer.get(), F_DUPFD, 10) < 0) return system_failure("keep", "a pipe");
  return {};
}

}  // namespace roster::detail::protocol
