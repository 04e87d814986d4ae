#pragma once

#include <algorithm>
#include <chrono>
#include <string>

#include <roster/meeting/detail/messages.hpp>
#include <roster/meeting/detail/rules.hpp>

namespace roster::detail::protocol {

/// What a member can say at its timeout. Others time out at about the same time, and would then
/// look as if they had never come. So it also remembers the standing at which the most were there.
class recollection {
 public:
  void hear(const standing& told, time_point now) {
    last_ = told.summary;
    const bool is_a_count = told.wanted != 0;
    if (is_a_count && told.ready < fullest_.ready) return outdate(now);
    fullest_ = told;
    held_until_ = never;
  }

  /// What has been heard may no longer hold.
  void outdate(time_point now) { held_until_ = std::min(held_until_, now); }

  /// Empty if nothing has been heard.
  std::string summary(time_point now) const {
    const auto age = std::chrono::round<seconds>(time_left(held_until_, now));
    if (age < seconds{5} || last_ == fullest_.summary) return fullest_.summary;
    return cat(last_, "; ", age.count(), " s ago it was: ", fullest_.summary);
  }

 private:
  std::string last_;
  standing fullest_;
  time_point held_until_ = never;
};

}  // namespace roster::detail::protocol
