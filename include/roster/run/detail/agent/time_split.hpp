#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <string>
#include <utility>

#include <roster/detail/duration_text.hpp>
#include <roster/detail/message.hpp>
#include <roster/detail/time.hpp>

namespace roster::detail {

/// Where a job's time has gone, as one host has seen it.
class time_split {
 public:
  enum class activity : std::size_t { running, meeting, starting, stopping };

  struct share {
    const char* name;
    duration length{};
  };

  activity current() const { return current_; }
  time_point since() const { return since_; }

  void begin(activity next, time_point now) {
    const activity last = std::exchange(current_, next);
    shares_.at(static_cast<std::size_t>(last)).length += now - std::exchange(since_, now);
  }

  /// Up to the last `begin`.
  const std::array<share, 4>& shares() const { return shares_; }

  /// Such as `2 h 5 min: 2 h 3 min running (98%), 1 min 30 s meeting, ...`.
  std::string describe() const {
    duration all{1};
    for (const share& each : shares_) all += each.length;
    std::string text = in_words(all);
    for (const share& each : shares_) {
      const bool is_first = &each == shares_.data();
      text += cat(is_first ? ": " : ", ", in_words(each.length), " ", each.name);
      if (is_first) text += cat(" (", scaled(each.length, 100) / all, "%)");
    }
    return text;
  }

 private:
  std::array<share, 4> shares_{{{"running"}, {"meeting"}, {"starting"}, {"stopping"}}};
  activity current_ = activity::meeting;
  time_point since_ = std::chrono::steady_clock::now();
};

}  // namespace roster::detail
