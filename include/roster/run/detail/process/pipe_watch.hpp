#pragma once

#include <poll.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <optional>
#include <vector>

#include <roster/detail/message.hpp>
#include <roster/os/detail/descriptor.hpp>

namespace roster::detail {

/// Learns whether pipes and sockets are read, without standing between them and their readers.
class pipe_watch {
 public:
  void add(int number, bool is_socket) {
    if (!events_) events_ = descriptor{::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};
    const int watch = ::inotify_add_watch(events_.get(), cat("/proc/self/fd/", number).c_str(),
                                          IN_ACCESS | IN_ONESHOT);
    pipes_.push_back({number, is_socket, watch, state_of(number)});
  }

  /// A descriptor that has been read since it was added. Once there is one, it stays the answer.
  std::optional<int> spent() {
    if (spent_) return spent_;
    inotify_event first{};
    const bool has_event = ::read(events_.get(), &first, sizeof first) > 0;
    for (const watched& each : pipes_) {
      if ((has_event && each.watch == first.wd) || seems_read(each)) return spent_ = each.number;
    }
    return std::nullopt;
  }

 private:
  struct state {
    int unread = 0;
    bool has_ended = false;
  };

  struct watched {
    int number;
    bool is_socket;
    int watch;  // Negative if the kernel has refused one.
    state before;
  };

  static state state_of(int number) {
    pollfd end{number, POLLRDHUP, 0};
    state now{0, ::poll(&end, 1, 0) > 0};
    ::ioctl(number, FIONREAD, &now.unread);
    return now;
  }

  // inotify misses a socket's `recv`, and `splice` on older kernels. The less it can see, the less
  // is enough to count as a read.
  static bool seems_read(const watched& pipe) {
    const state now = state_of(pipe.number);
    const bool has_changed =
        now.unread != pipe.before.unread || now.has_ended != pipe.before.has_ended;
    if (pipe.watch < 0) return has_changed || now.unread != 0;
    return pipe.is_socket ? has_changed : now.unread < pipe.before.unread;
  }

  descriptor events_;
  std::vector<watched> pipes_;
  std::optional<int> spent_;
};

}  // namespace roster::detail
