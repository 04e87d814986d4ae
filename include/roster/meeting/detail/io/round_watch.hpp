#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include <roster/context.hpp>
#include <roster/detail/mailbox.hpp>
#include <roster/meeting/detail/state/outbox.hpp>
#include <roster/meeting/detail/state/timing.hpp>
#include <roster/os/detail/wakeup_pipe.hpp>

namespace roster::detail::protocol {

/// Whether one round has ended, for all threads of a process. It reads the clock itself, so a
/// process that was frozen knows before the node's thread has run again.
class round_watch {
 public:
  explicit round_watch(wakeup_pipe ended) : ended_{std::move(ended)} {}

  /// What a collective waits for: `gathered`, a `status`, and at the end a `stop`.
  mailbox<notice> notices;

  /// Returns false if the renewal is too late: only the clock has ended the round, but for good.
  bool renew(time_point until) {
    time_point before = deadline_.load();
    if (before != long_ago && deadline_.compare_exchange_strong(before, until)) return true;
    const std::lock_guard lock{mutex_};
    return why_.has_value();
  }

  /// The first reason counts.
  void end(const error& why, stop said = {}) {
    {
      const std::lock_guard lock{mutex_};
      if (why_) return;
      why_ = why;
    }
    deadline_ = long_ago;
    ended_.wake();
    notices.put(std::move(said));
  }

  bool has_ended() noexcept {
    time_point deadline = deadline_.load();
    while (deadline != long_ago) {
      if (clock::now() < deadline) return false;
      if (!deadline_.compare_exchange_weak(deadline, long_ago)) continue;
      ended_.wake();
      break;
    }
    return true;
  }

  std::optional<error> why_ended() {
    if (!has_ended()) return std::nullopt;
    const std::lock_guard lock{mutex_};
    if (why_) return why_;
    return error{errc::unavailable, "this member's deadline has not been renewed in time", false};
  }

  int descriptor() const { return ended_.reader().get(); }

 private:
  const wakeup_pipe ended_;
  std::atomic<time_point> deadline_{never};  // Once the round has ended, `long_ago`.
  std::mutex mutex_;
  std::optional<error> why_;
};

}  // namespace roster::detail::protocol
