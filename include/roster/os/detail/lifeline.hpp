#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <csignal>

#include <roster/os/detail/descriptor.hpp>

namespace roster::detail {

/// Has the kernel kill a child's process group if this process dies, even by SIGKILL.
///
/// It is a pipe that is never written to. The child inherits the reading end, which is set to raise
/// SIGKILL in the group when the writing end closes. Unlike PR_SET_PDEATHSIG it needs no fork, and
/// reaches what the child has started. It does nothing outside Linux, or with no descriptor to
/// spare.
class lifeline {
 public:
  lifeline() = default;
  lifeline(lifeline&&) = default;
  ~lifeline() { release(); }

  /// Opens the pipe, for the child that is about to be started with `files`.
  void hand_over([[maybe_unused]] posix_spawn_file_actions_t& files) {
#ifdef F_SETSIG
    int ends[2] = {};
    if (::pipe2(ends, O_CLOEXEC) != 0) return;
    reader_ = above_standard_streams(descriptor{ends[0]});
    // A script takes the numbers up to 9 for its own, as in `exec 9>lock`.
    writer_ = descriptor{::fcntl(descriptor{ends[1]}.get(), F_DUPFD_CLOEXEC, 10)};
    // The copy outlasts exec, in the place of the end that the child must not have.
    if (reader_ && writer_)
      ::posix_spawn_file_actions_adddup2(&files, reader_.get(), writer_.get());
#endif
  }

  /// From now on, the group dies with this process.
  void bind([[maybe_unused]] pid_t group) const {
#ifdef F_SETSIG
    if (reader_ && ::fcntl(reader_.get(), F_SETSIG, SIGKILL) == 0 &&
        ::fcntl(reader_.get(), F_SETOWN, -group) == 0) {
      ::fcntl(reader_.get(), F_SETFL, O_ASYNC);
    }
#endif
  }

  /// Lets whatever is left of the group live on.
  void release() {
    if (reader_) ::fcntl(reader_.get(), F_SETFL, 0);
    reader_ = descriptor{};
    writer_ = descriptor{};
  }

 private:
  descriptor reader_;
  descriptor writer_;
};

}  // namespace roster::detail
