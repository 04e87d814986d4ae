#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <roster/detail/callback.hpp>
#include <roster/headcount.hpp>
#include <roster/detail/metered.hpp>
#include <roster/policy.hpp>

namespace roster {

/// Holds any policy, for programs that choose one at run time. As with `std::function`, a const one
/// may still change what it holds, and is only as thread-safe as that.
class any_policy {
 public:
  /// Takes over `policy`.
  template <class Policy,
            std::enable_if_t<is_policy_v<Policy> && !std::is_same_v<Policy, any_policy>, int> = 0>
  ROSTER_DETAIL_PER_MODE any_policy(Policy policy) : metered_{detail::is_metered(policy)} {
    const auto held = std::make_shared<Policy>(std::move(policy));
    resolve_.assign([held](const context& ctx) { return held->resolve(ctx); });
    count_.assign([held](const context& ctx) { return detail::take_headcount(*held, ctx); });
  }

  /// It moves but is not copied, since the policy may serve only one thread. `cached` can be
  /// shared.
  ///@{
  any_policy(any_policy&&) = default;
  any_policy& operator=(any_policy&&) = default;
  ///@}

  /// The policy's answer.
  ROSTER_DETAIL_PER_MODE result<resolution> resolve(const context& ctx) const {
    return resolve_(ctx);
  }

  /// The policy's headcount.
  ROSTER_DETAIL_PER_MODE result<headcount> count(const context& ctx) const { return count_(ctx); }

  /// Whether the policy is metered.
  bool metered() const { return metered_; }

 private:
  bool metered_;
  detail::callback<result<resolution>(const context&)> resolve_;
  detail::callback<result<headcount>(const context&)> count_;
};

}  // namespace roster
