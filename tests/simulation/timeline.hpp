#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <tuple>
#include <utility>
#include <vector>

#include <roster/meeting/detail/state/node.hpp>

namespace simulation {

namespace protocol = roster::detail::protocol;
using roster::detail::duration;
using roster::detail::time_point;
using std::chrono::milliseconds;
using std::chrono::seconds;

/// True time and all chance. A seed gives the same schedule with every standard library.
class timeline {
 public:
  /// Without a seed nothing is left to chance: no odds come true, and each pause is the shortest.
  explicit timeline(std::optional<std::uint64_t> seed)
      : engine_{seed.value_or(0)}, has_chance_{seed.has_value()} {}

  duration now() const { return now_; }

  void after(duration pause, std::function<void()> event) {
    if (free_.empty()) {
      free_.push_back(events_.size());
      events_.emplace_back();
    }
    events_[free_.back()] = std::move(event);
    heap_.push_back({now_ + pause, ++added_, free_.back()});
    free_.pop_back();
    std::push_heap(heap_.begin(), heap_.end());
  }

  /// Runs the next event, unless it is later than `end`.
  bool step(duration end) {
    if (heap_.empty() || heap_.front().at > end) return false;
    std::pop_heap(heap_.begin(), heap_.end());
    const due next = heap_.back();
    heap_.pop_back();
    now_ = next.at;
    free_.push_back(next.event);
    std::exchange(events_[next.event], nullptr)();
    return true;
  }

  std::uint64_t random() { return engine_(); }
  std::size_t below(std::size_t end) { return has_chance_ ? engine_() % end : 0; }
  bool one_in(std::size_t odds) { return has_chance_ && below(odds) == 0; }

  /// Short times are as likely as long ones, so that races of every width come up.
  duration up_to(duration longest) {
    if (!has_chance_ || longest == duration{}) return {};
    const auto scale = static_cast<std::uint64_t>(longest.count()) >> below(8);
    return duration{static_cast<duration::rep>(engine_() % (scale + 1))};
  }

  /// Each is as likely as any other.
  duration evenly_up_to(duration longest) { return longest * static_cast<int>(below(1000)) / 1000; }

 private:
  struct due {
    duration at;
    std::size_t serial;
    std::size_t event;

    // A heap has its greatest on top.
    bool operator<(const due& other) const {
      return std::tie(at, serial) > std::tie(other.at, other.serial);
    }
  };

  std::mt19937_64 engine_;
  bool has_chance_;
  std::vector<due> heap_;
  std::vector<std::function<void()>> events_;
  std::vector<std::size_t> free_;  // Places in `events_`.
  std::size_t added_ = 0;
  duration now_{};
};

}  // namespace simulation
