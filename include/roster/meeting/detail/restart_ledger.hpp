#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include <roster/meeting/detail/messages.hpp>
#include <roster/meeting/detail/rules.hpp>

namespace roster::detail::protocol {

/// Counts a job's restarts. A worker's failure counts only if every member then comes back, since
/// the loss of a host makes the workers of the others fail too.
class restart_ledger {
 public:
  restart_ledger(const rules& own, const proposal* last)
      : rules_{own.rounds},
        restarts_{last != nullptr ? last->restarts : 0},
        quick_failures_{last != nullptr ? last->quick_failures : 0} {}

  void round_started(time_point now) { started_at_ = now; }

  void worker_failed(worker_failure first, time_point now) {
    failure_ = std::move(first);
    if (time_left(started_at_, now) >= steady_run) quick_failures_ = 0;
  }

  void members_changed() { failure_.reset(); }

  /// To be called once every member has stopped its workers. It gives the failure that ends the
  /// job, if no restart is left.
  std::optional<worker_failure> settle(time_point now) {
    auto failure = std::exchange(failure_, std::nullopt);
    if (!failure || restarts_ >= rules_.max_restarts) return failure;
    ++restarts_;
    if (++quick_failures_ > 1) {
      resume_at_ =
          after(now, grown(milliseconds{50}, 2, quick_failures_ - 2, rules_.longest_backoff));
    }
    return std::nullopt;
  }

  bool has_unsettled_failure() const { return failure_.has_value(); }

  /// The end of the pause in a crash loop.
  time_point resume_at() const { return resume_at_; }

  void write_into(proposal& list) const {
    list.restarts = restarts_;
    list.quick_failures = quick_failures_;
  }

 private:
  // A round that has run for this long was not part of a crash loop.
  static constexpr seconds steady_run{60};

  const round_rules& rules_;
  std::uint32_t restarts_;
  std::uint32_t quick_failures_;
  std::optional<worker_failure> failure_;
  time_point started_at_{};
  time_point resume_at_{};
};

}  // namespace roster::detail::protocol
