#pragma once

#include <algorithm>

#include <roster/meeting/detail/state/timing.hpp>

namespace roster::detail::protocol {

/// The earliest time at which a leader has something to do.
class next_wakeup {
 public:
  void by(time_point when) { due_ = std::min(due_, when); }

  /// The same, unless `when` has already come.
  void by(time_point when, time_point now) {
    if (now < when) by(when);
  }

  void clear() { due_ = never; }
  time_point due() const { return due_; }

 private:
  time_point due_ = never;
};

}  // namespace roster::detail::protocol
