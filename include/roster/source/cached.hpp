#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <roster/headcount.hpp>
#include <roster/policy.hpp>

namespace roster {

/// The policy that remembers another's answer for a time. It is safe across threads: one caller
/// asks the source while the others wait, each under its own deadline. Failures are not
/// remembered, `wait_for` bypasses it, and copies share one cache.
template <class Policy>
class cached {
  static_assert(detail::require_policy<Policy>());

 public:
  /// Keeps each answer of `policy` for `time_to_live`.
  template <class Rep, class Period>
  cached(Policy policy, std::chrono::duration<Rep, Period> time_to_live)
      : state_{std::make_shared<state>(std::move(policy))}, time_to_live_{time_to_live} {}

  /// The remembered answer if it is young enough, else a fresh one.
  result<resolution> resolve(const context& ctx) const {
    if (auto known = remembered(ctx)) return std::move(*known);
    const turn mine{*state_, ctx};
    if (!mine.taken) return mine.taken.error();
    // Whoever had the turn may have just fetched it.
    if (auto known = remembered(ctx)) return std::move(*known);
    auto fresh = state_->policy.resolve(ctx);
    if (fresh) {
      const std::lock_guard lock{state_->mutex};
      state_->last = *fresh;
      state_->fetched = clock::now();
    }
    return fresh;
  }

  /// A fresh headcount.
  result<headcount> count(const context& ctx) const {
    const turn mine{*state_, ctx};
    if (!mine.taken) return mine.taken.error();
    return take_headcount(state_->policy, ctx);
  }

 private:
  struct state {
    explicit state(Policy source) : policy{std::move(source)} {}

    std::mutex mutex;
    std::condition_variable freed;
    bool busy = false;
    std::optional<resolution> last;
    clock::time_point fetched;
    Policy policy;  // It belongs to whoever has the turn; the rest is under the mutex.
  };

  // A lock that gives up on cancellation or at the deadline.
  struct turn {
    turn(state& wanted, const context& ctx) : shared{wanted} {
      std::unique_lock lock{shared.mutex};
      while (shared.busy) {
        taken = ctx.may_continue();
        if (!taken) return;
        shared.freed.wait_for(lock, cancellation_latency);
      }
      shared.busy = true;
    }
    turn(const turn&) = delete;
    turn& operator=(const turn&) = delete;
    ~turn() {
      if (!taken) return;
      const std::lock_guard lock{shared.mutex};
      shared.busy = false;
      shared.freed.notify_one();
    }

    state& shared;
    result<void> taken;
  };

  std::optional<resolution> remembered(const context& ctx) const {
    const std::lock_guard lock{state_->mutex};
    if (ctx.waiting() || clock::now() - state_->fetched >= time_to_live_) return std::nullopt;
    return state_->last;
  }

  std::shared_ptr<state> state_;
  std::chrono::duration<double> time_to_live_;  // A "for ever" of hours overflows the clock's unit.
};

}  // namespace roster
