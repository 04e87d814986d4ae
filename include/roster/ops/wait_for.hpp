#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <roster/detail/pause.hpp>
#include <roster/ops/detail/quorum_check.hpp>
#include <roster/ops/poll_interval.hpp>
#include <roster/resolver.hpp>

namespace roster {

/// How long `wait_for` may take when its context has no deadline.
inline constexpr std::chrono::seconds default_wait_timeout{600};

/// How far a wait has come.
struct wait_progress {
  std::size_t ready = 0;   ///< Members counted so far.
  std::size_t wanted = 0;  ///< Members that would end the wait at once.
  std::string summary{};   ///< One line for people.
};

/// What to wait for, and how.
struct wait_options {
  /// All must hold at once. With none, the wait is for the source to answer at all.
  std::vector<quorum> quorums;
  /// How long the members must stay the same before fewer than a quorum's `max` will do.
  clock::duration settle = std::chrono::seconds{30};
  /// The pause between polls. By default half a second, or `shared_poll_interval` under a quota.
  std::optional<clock::duration> interval{};
  /// Called after each poll that does not end the wait.
  std::function<void(const wait_progress&)> on_progress{};
};

namespace detail {

class waiter {
 public:
  waiter(const wait_options& options, const context& ctx)
      : options_{options}, ctx_{ctx.with_default_timeout(default_wait_timeout).with_waiting()} {}

  template <class Policy>
  result<resolution> run(Policy& policy) {
    for (const quorum& each : options_.quorums) {
      if (each.min <= each.max && each.max <= INT32_MAX) continue;
      return invalid("cannot wait for from ", each.min, " to ", each.max, " members");
    }
    for (;;) {
      if (auto go = ctx_.may_continue(); !go) return give_up(go.error());
      auto found = poll(policy);
      if (found && *found) return std::move(**found);
      if (!found && ctx_.may_continue() && !found.error().retryable()) return found.error();
      if (!found && !ctx_.cancelled()) last_failure_ = found.error().message();
      report();
      pause_until(ctx_, next_poll());
    }
  }

 private:
  // The snapshot if it ends the wait. It is judged by itself, whatever the cheap count said.
  template <class Policy>
  result<std::optional<resolution>> poll(Policy& policy) {
    headcount cheap;
    if constexpr (has_count<Policy>) {
      auto count = policy.count(ctx_);
      const auto met = count ? observe(*count) : count.error();
      if (!met) return met.error();
      if (!*met) return std::nullopt;
      cheap = std::move(*count);
    }
    auto found = policy.resolve(ctx_);
    if (!found) return found.error();
    auto met = has_count<Policy> ? confirm(*found, cheap) : observe(headcount_of(*found));
    if (has_count<Policy> && met && *met && settling_) met = still_settled(policy, cheap);
    if (!met) return met.error();
    if (!*met) return std::nullopt;
    return std::move(*found);
  }

  // Members that have settled must be those of the snapshot, not just as many.
  template <class Policy>
  result<bool> still_settled(Policy& policy, const headcount& before) {
    const auto again = take_headcount(policy, ctx_);
    const auto met = again ? observe(*again) : again.error();
    if (!met) return met.error();
    return *met && again->digest == before.digest;
  }

  result<quorum_status> note(const headcount& count) {
    auto status = check_quorums(options_.quorums, count);
    if (!status) return status;
    last_failure_.clear();
    progress_ = {status->ready, status->wanted, status->summary};
    if (!count.pending.empty())
      progress_.summary += "; not ready: " + describe_pending(count.pending);
    return status;
  }

  result<bool> observe(const headcount& count) {
    const auto status = note(count);
    if (!status) return status.error();
    const auto now = clock::now();
    if (digest_ != count.digest)
      settled_at_ = now + std::min(options_.settle, clock::time_point::max() - now);
    digest_ = count.digest;
    settling_ = status->enough && !status->full;
    if (count.metered) {
      usual_interval_ =
          shared_poll_interval(std::max(status->wanted, status->ready + count.pending.size()));
    }
    return status->full || (status->enough && now >= settled_at_);
  }

  result<bool> confirm(const resolution& found, const headcount& cheap) {
    headcount count = headcount_of(found);
    for (job_count& each : count.jobs) {
      for (const job_count& told : cheap.jobs) {
        if (told.job == each.job && !each.expected) each.expected = told.expected;
      }
    }
    const std::size_t counted = progress_.ready;
    const auto status = note(count);
    if (!status) return status.error();
    return status->full || (status->enough && status->ready == counted);
  }

  clock::time_point next_poll() const {
    const auto now = clock::now();
    auto next = now + jittered(options_.interval.value_or(usual_interval_));
    if (settling_ && settled_at_ > now) next = std::min(next, settled_at_);
    // One last look, early enough to act on what it shows.
    const auto last_look =
        ctx_.deadline() -
        std::min<clock::duration>(std::chrono::seconds{5}, (ctx_.deadline() - start_) / 5);
    return now < last_look ? std::min(next, last_look) : next;
  }

  std::string state() const {
    std::string text = progress_.summary;
    if (settling_) text += "; they have not yet stayed the same for the settling time";
    if (!last_failure_.empty()) text += cat(text.empty() ? "" : "; ", last_failure_);
    return text;
  }

  void report() const {
    const wait_progress now{progress_.ready, progress_.wanted, state()};
    ctx_.log(log_level::debug, "waiting: " + now.summary);
    if (options_.on_progress) options_.on_progress(now);
  }

  error give_up(const error& stop) const {
    const auto waited = std::chrono::round<std::chrono::seconds>(clock::now() - start_);
    return fail(stop.code(), stop.message(), " after waiting ", waited.count(), " s: ", state());
  }

  const wait_options& options_;
  context ctx_;
  clock::time_point start_ = clock::now();
  clock::duration usual_interval_ = std::chrono::milliseconds{500};
  std::optional<std::uint64_t> digest_;
  clock::time_point settled_at_;
  bool settling_ = false;
  wait_progress progress_;
  std::string last_failure_;
};

}  // namespace detail

/// Polls until every quorum is met, and returns that snapshot. It goes on through retryable errors,
/// and ends at the context's deadline, or else after `default_wait_timeout`, saying who is missing.
template <class Policy>
result<resolution> wait_for(resolver<Policy>& source, const wait_options& options,
                            const context& ctx = {}) {
  return detail::waiter{options, ctx}.run(source.policy());
}

/// Waits until the cluster has exactly `size` tasks.
template <class Policy, class Size, std::enable_if_t<std::is_integral_v<Size>, int> = 0>
result<resolution> wait_for(resolver<Policy>& source, Size size, const context& ctx = {}) {
  return wait_for(source, wait_options{{quorum::exactly(static_cast<std::size_t>(size))}}, ctx);
}

}  // namespace roster
