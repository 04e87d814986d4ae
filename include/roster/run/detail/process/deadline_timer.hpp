#pragma once

#include <sys/timerfd.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <utility>

#include <roster/detail/time.hpp>
#include <roster/os/detail/descriptor.hpp>
#include <roster/result.hpp>

namespace roster::detail {

/// A deadline that the kernel keeps, so that a fork sees it pass while this process is frozen, and
/// is not woken when it moves. It also runs while the machine sleeps. Any thread may use it.
class deadline_timer {
 public:
  /// At first there is no deadline.
  static result<deadline_timer> open() {
    descriptor timer{::timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC)};
    if (!timer) return system_failure("open", "a timer");
    deadline_timer opened{std::move(timer)};
    opened.set(time_point::max());
    return opened;
  }

  void set(time_point deadline) const {
    using std::chrono::seconds;
    // A timer that is switched off could not be told from one that has run out.
    constexpr std::chrono::hours as_good_as_never{24 * 365 * 30};
    // In this order, a stall between the two readings never makes the deadline later.
    timespec booted{};
    ::clock_gettime(CLOCK_BOOTTIME, &booted);
    const duration left = time_left(std::chrono::steady_clock::now(), deadline);
    const std::chrono::nanoseconds end = seconds{booted.tv_sec} +
                                         std::chrono::nanoseconds{booted.tv_nsec} +
                                         std::min<duration>(left, as_good_as_never);
    itimerspec setting{};
    setting.it_value.tv_sec = static_cast<std::time_t>(end / seconds{1});
    setting.it_value.tv_nsec = static_cast<long>((end % seconds{1}).count());
    ::timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
  }

  bool has_passed() const {
    itimerspec left{};
    ::timerfd_gettime(timer_.get(), &left);
    return left.it_value.tv_sec == 0 && left.it_value.tv_nsec == 0;
  }

  /// Readable from the deadline until the next `set`. It must not be read.
  const descriptor& reader() const { return timer_; }

 private:
  explicit deadline_timer(descriptor timer) : timer_{std::move(timer)} {}

  descriptor timer_;
};

}  // namespace roster::detail
