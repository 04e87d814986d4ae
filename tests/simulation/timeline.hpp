#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <utility>

#include <roster/meeting/detail/participant.hpp>

namespace simulation {

namespace protocol = roster::detail::protocol;
using roster::detail::duration;
using roster::detail::time_point;
using std::chrono::milliseconds;
using std::chrono::seconds;

/// True time and all chance. A seed gives the same schedule with every standard library.
class timeline {
 public:
  explicit timeline(std::uint64_t seed) : engine_{seed} {}

  duration now() const { return now_; }

  void after(duration pause, std::function<void()> event) {
    events_.emplace(now_ + pause, std::move(event));
  }

  /// Runs the next event, unless it is later than `end`.
  bool step(duration end) {
    if (events_.empty() || events_.begin()->first > end) return false;
    auto next = events_.extract(events_.begin());
    now_ = next.key();
    next.mapped()();
    return true;
  }

  std::uint64_t random() { return engine_(); }
  std::size_t below(std::size_t end) { return static_cast<std::size_t>(engine_() % end); }
  bool one_in(std::size_t odds) { return below(odds) == 0; }

  /// Short times are as likely as long ones, so that races of every width come up.
  duration up_to(duration longest) {
    const auto scale = static_cast<std::uint64_t>(longest.count()) >> below(8);
    return duration{static_cast<duration::rep>(engine_() % (scale + 1))};
  }

 private:
  std::mt19937_64 engine_;
  std::multimap<duration, std::function<void()>> events_;
  duration now_{};
};

}  // namespace simulation
