#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <utility>

#include <roster/detail/metered.hpp>
#include <roster/detail/notices_of.hpp>
#include <roster/headcount.hpp>
#include <roster/policy.hpp>
#include <roster/source/detail/turnstile.hpp>

namespace roster {

/// The policy that remembers another policy's answer for a time. It is safe across threads: one
/// caller asks the source while the others wait, each under its own deadline. Failures are not
/// remembered, `wait_for` bypasses it, and copies share one cache.
template <class Policy>
class cached {
  static_assert(detail::require_policy<Policy>());

 public:
  /// Keeps each answer of `policy` for `time_to_live`.
  template <class Rep, class Period>
  cached(Policy policy, std::chrono::duration<Rep, Period> time_to_live)
      : state_{std::make_shared<state>(std::move(policy))},
        time_to_live_{detail::in_clock_units(time_to_live)} {}

  /// The remembered answer if it is young enough, else a fresh one.
  ROSTER_DETAIL_PER_MODE result<resolution> resolve(const context& ctx) const {
    if (const auto known = remembered(ctx)) return *known;
    return state_->turns.pass(ctx, [&]() -> result<resolution> {
      // Whoever had the turn may have just fetched it.
      if (const auto known = remembered(ctx)) return *known;
      auto fresh = state_->policy.resolve(ctx);
      if (fresh) remember(*fresh);
      return fresh;
    });
  }

  /// A fresh headcount.
  ROSTER_DETAIL_PER_MODE result<headcount> count(const context& ctx) const {
    return state_->turns.pass(ctx, [&] { return detail::take_headcount(state_->policy, ctx); });
  }

  /// Whether the policy is metered.
  bool metered() const { return detail::is_metered(state_->policy); }

  /// The policy's reader of notices, which are never cached.
  ROSTER_DETAIL_PER_MODE notice_reader notices() const {
    return detail::notices_of(state_->policy);
  }

 private:
  struct state {
    explicit state(Policy source) : policy{std::move(source)} {}

    detail::turnstile turns;
    Policy policy;  // It belongs to whoever has the turn.

    std::mutex mutex;  // For the rest.
    std::shared_ptr<const resolution> last;
    clock::time_point stale_at;
  };

  std::shared_ptr<const resolution> remembered(const context& ctx) const {
    const std::lock_guard lock{state_->mutex};
    return ctx.waiting() || clock::now() >= state_->stale_at ? nullptr : state_->last;
  }

  void remember(const resolution& fresh) const {
    auto copy = std::make_shared<const resolution>(fresh);
    const std::lock_guard lock{state_->mutex};
    state_->last = std::move(copy);
    state_->stale_at = detail::from_now(time_to_live_);
  }

  std::shared_ptr<state> state_;
  clock::duration time_to_live_;
};

}  // namespace roster
