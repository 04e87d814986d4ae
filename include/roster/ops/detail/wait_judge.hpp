#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include <roster/ops/detail/describe_pending.hpp>
#include <roster/ops/detail/poll_interval.hpp>
#include <roster/ops/detail/quorum_check.hpp>
#include <roster/ops/wait_options.hpp>

namespace roster::detail {

/// The result of a poll while some members are still missing. It has no message,
/// since the judge's `progress` says who is missing.
inline error not_yet() {
  return {errc::not_ready, {}};
}

/// Decides from headcounts whether a wait is over. It reads no clock and asks no source.
class wait_judge {
 public:
  explicit wait_judge(const wait_options& options) : options_{options} {}

  /// Succeeds if `count`, taken at `now`, ends the wait.
  result<void> observe(const headcount& count, clock::time_point now) {
    const auto status = assess(count);
    if (!status) return status.error();
    if (digest_ != count.digest) changed_at_ = now;
    digest_ = count.digest;
    must_settle_ = status->enough && !status->full;
    if (count.metered) {
      usual_interval_ =
          shared_poll_interval(std::max(status->wanted, status->ready + count.pending.size()));
    }
    if (status->full || (must_settle_ && now >= settled_at())) return {};
    return not_yet();
  }

  /// Succeeds if the snapshot confirms `cheap`, the count that `observe` has just accepted.
  result<void> confirm(const resolution& found, const headcount& cheap) {
    headcount count = headcount_of(found);
    for (job_count& each : count.jobs) {
      for (const job_count& told : cheap.jobs) {
        if (told.job == each.job && !each.expected) each.expected = told.expected;
      }
    }
    const std::size_t counted = progress_.ready;
    const auto status = assess(count);
    if (!status) return status.error();
    if (status->full || (status->enough && status->ready == counted)) return {};
    return not_yet();
  }

  /// Whether the members are enough only if they stay the same for the settling time.
  bool must_settle() const { return must_settle_; }

  clock::time_point settled_at() const { return after(changed_at_, options_.settle); }

  clock::duration interval() const { return options_.interval.value_or(usual_interval_); }

  wait_progress progress() const {
    wait_progress now = progress_;
    if (must_settle_)
      now.summary += "; waiting for the list of members to stay the same for the settling time";
    return now;
  }

 private:
  result<quorum_status> assess(const headcount& count) {
    auto status = check_quorums(options_.quorums, count);
    if (!status) return status;
    progress_ = {status->ready, status->wanted, status->summary};
    if (!count.pending.empty()) {
      progress_.summary += "; not ready: " + describe_pending(count.pending);
    }
    return status;
  }

  const wait_options& options_;
  wait_progress progress_;
  clock::duration usual_interval_ = std::chrono::milliseconds{500};
  std::optional<std::uint64_t> digest_;  // Of the members last seen.
  clock::time_point changed_at_;
  bool must_settle_ = false;
};

}  // namespace roster::detail
