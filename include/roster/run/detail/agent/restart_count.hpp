#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include <roster/detail/duration_text.hpp>
#include <roster/run/detail/agent/worker_failure.hpp>
#include <roster/run/detail/blame/strikes.hpp>

namespace roster::detail {

/// The calendar's time, since notes pass from one host to another.
inline duration time_since_1970() {
  return std::chrono::duration_cast<duration>(std::chrono::system_clock::now().time_since_epoch());
}

/// A job's restarts so far. They travel in each round's notes, and so outlive a leader.
struct restart_count {
  std::uint32_t restarts = 0;
  std::uint32_t quick_failures = 0;  // In a row, up to this round.
  std::optional<worker_failure> last_failure{};
  // With a window: when each of the last restarts leaves it, in milliseconds since 1970.
  std::vector<std::int64_t> expiries{};
  strike_record strikes{};

  /// Those that count against the limit.
  std::uint32_t used(duration now = time_since_1970()) const {
    if (expiries.empty()) return restarts;
    const auto counts = [now](std::int64_t end) { return end > whole_milliseconds(now); };
    return static_cast<std::uint32_t>(std::count_if(expiries.begin(), expiries.end(), counts));
  }

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.restarts);
    field(2, x.quick_failures);
    field(3, x.last_failure);
    field(4, x.expiries);
    field(5, x.strikes);
  }
};

}  // namespace roster::detail
