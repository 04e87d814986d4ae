#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include <roster/meeting/detail/state/config.hpp>
#include <roster/run/detail/agent/restart_count.hpp>
#include <roster/run/detail/blame/find_cause.hpp>
#include <roster/run/run_options.hpp>

namespace roster::detail {

/// The pause after so many troubles in a row. The first has none.
inline duration backoff_after(std::uint32_t troubles, duration longest) {
  return troubles > 1 ? grown(std::chrono::milliseconds{50}, 2, troubles - 2, longest) : duration{};
}

/// Decides for a leader whether a failed round ends the job, and what is to follow if not.
class restart_budget {
 public:
  explicit restart_budget(const run_options& options)
      : max_restarts_{options.max_restarts},
        longest_backoff_{options.longest_backoff},
        window_{options.restart_window},
        fatal_{options.fatal_statuses} {}

  /// `now` counts from 1970.
  bool is_spent_by(const worker_failure& failure, const protocol::payload& notes,
                   duration now = time_since_1970()) const {
    return failure.is_final || has_fatal_status(failure, fatal_) ||
           protocol::unpack<restart_count>(notes).used(now) >= max_restarts_;
  }

  protocol::failure_decision operator()(const protocol::failed_round& round,
                                        duration now = time_since_1970()) const {
    const round_cause cause = cause_finder{round}.find();
    protocol::failure_decision decided{is_spent_by(cause.failure, round.list->notes, now)};
    decided.cause = protocol::pack(cause.failure);
    if (decided.cause.bytes == round.first.said.bytes) decided.cause = {};
    if (decided.ends_job) return decided;

    auto count = protocol::unpack<restart_count>(round.list->notes);
    ++count.restarts;
    if (window_) add_expiry(count.expiries, *window_, now);
    count.last_failure = in_brief(cause.failure);
    count.quick_failures = round.ran_for < steady_run ? count.quick_failures + 1 : 1;
    add_strike(count.strikes, cause.agent, cause.failure, now, decided);
    decided.notes = protocol::pack(count);
    decided.pause = backoff_after(count.quick_failures, longest_backoff_);
    return decided;
  }

 private:
  // A round that has run for this long was not part of a crash loop.
  static constexpr std::chrono::seconds steady_run{60};

  static void add_expiry(std::vector<std::int64_t>& ends, duration window, duration now) {
    const auto has_passed = [now](std::int64_t end) { return end <= whole_milliseconds(now); };
    ends.erase(std::remove_if(ends.begin(), ends.end(), has_passed), ends.end());
    ends.push_back(whole_milliseconds(now) + whole_milliseconds(window));
  }

  std::uint32_t max_restarts_;
  duration longest_backoff_;
  std::optional<duration> window_;
  std::vector<int> fatal_;
};

}  // namespace roster::detail
