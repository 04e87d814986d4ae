#pragma once

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include <roster/os/detail/descriptor.hpp>
#include <roster/result.hpp>

namespace roster::detail {

/// Runs `work`, which must not return, in a copy of this process that `wait` does not see here.
template <class Work>
result<void> start_unseen(Work work) {
#ifdef __linux__
  // The first process of a container adopts every orphan. But `wait` passes over a child that was
  // made to send no signal at its end.
  if (::getpid() == 1) {
    const long child = ::syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (child == 0) work();
    return child > 0 ? result<void>{} : system_failure("start", "a process");
  }
#endif
  const pid_t middle = ::fork();
  if (middle < 0) return system_failure("start", "a process");
  if (middle == 0) {
    const pid_t orphan = ::fork();
    if (orphan == 0) work();
    ::_exit(orphan < 0 ? 1 : 0);
  }
  int status = 0;
  while (::waitpid(middle, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0 ? result<void>{} : system_failure("start", "a process", EAGAIN);
}

}  // namespace roster::detail
