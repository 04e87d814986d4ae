#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include <roster/meeting/detail/state/config.hpp>
#include <roster/run/detail/agent/worker_failure.hpp>

namespace roster::detail {

/// A job's restarts so far. They travel in each round's notes, and so outlive a leader.
struct restart_count {
  std::uint32_t restarts = 0;
  std::uint32_t quick_failures = 0;  // In a row, up to this round.
  std::optional<worker_failure> last_failure{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.restarts);
    field(2, x.quick_failures);
    field(3, x.last_failure);
  }
};

/// Decides for a leader whether a worker's failure ends the job, and how long to pause if not.
struct restart_budget {
  // A round that has run for this long was not part of a crash loop.
  static constexpr std::chrono::seconds steady_run{60};
  static constexpr std::chrono::milliseconds first_backoff{50};

  std::uint32_t max_restarts;
  duration longest_backoff;

  bool is_spent_by(const worker_failure& failure, const protocol::payload& notes) const {
    return failure.is_final || protocol::unpack<restart_count>(notes).restarts >= max_restarts;
  }

  protocol::failure_decision operator()(const protocol::payload& notes,
                                        const protocol::payload& failure, duration ran_for) const {
    if (is_spent_by(protocol::unpack<worker_failure>(failure), notes)) return {true};
    auto count = protocol::unpack<restart_count>(notes);
    ++count.restarts;
    count.last_failure = in_brief(protocol::unpack<worker_failure>(failure));
    count.quick_failures = ran_for < steady_run ? count.quick_failures + 1 : 1;
    const bool is_loop = count.quick_failures > 1;
    return {
        false, protocol::pack(count),
        is_loop ? grown(first_backoff, 2, count.quick_failures - 2, longest_backoff) : duration{}};
  }
};

}  // namespace roster::detail
