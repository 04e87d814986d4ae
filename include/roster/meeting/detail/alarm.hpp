#pragma once

#include <algorithm>

#include <roster/meeting/detail/rules.hpp>

namespace roster::detail::protocol {

/// The earliest time at which a leader has something to do.
class alarm {
 public:
  void set(time_point when) { due_ = std::min(due_, when); }
  void clear() { due_ = never; }
  time_point due() const { return due_; }

  /// Whether `when` has come. If not, the alarm is set for it.
  bool has_come(time_point when, time_point now) {
    if (now < when) set(when);
    return now >= when;
  }

 private:
  time_point due_ = never;
};

}  // namespace roster::detail::protocol
