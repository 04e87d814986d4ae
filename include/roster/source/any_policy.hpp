#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include <roster/detail/metered.hpp>
#include <roster/detail/notices_of.hpp>
#include <roster/headcount.hpp>
#include <roster/policy.hpp>

namespace roster {

/// Holds any policy, for programs that choose one at run time. As with `std::function`, a const one
/// may still change what it holds, and is only as thread-safe as that.
class any_policy {
 public:
  /// Takes over `policy`.
  template <class Policy,
            std::enable_if_t<is_policy_v<Policy> && !std::is_same_v<Policy, any_policy>, int> = 0>
  ROSTER_DETAIL_PER_MODE any_policy(Policy policy)
      : metered_{detail::is_metered(policy)},
        held_{new Policy(std::move(policy)), [](void* held) { delete static_cast<Policy*>(held); }},
        resolve_{[](void* held, const context& ctx) {
          return static_cast<Policy*>(held)->resolve(ctx);
        }},
        count_{[](void* held, const context& ctx) {
          return detail::take_headcount(*static_cast<Policy*>(held), ctx);
        }},
        notices_{[](const void* held) {
          return detail::notices_of(*static_cast<const Policy*>(held));
        }} {}

  /// It moves but is not copied, since the policy may serve only one thread. `cached` can be
  /// shared.
  ///@{
  any_policy(any_policy&&) = default;
  any_policy& operator=(any_policy&&) = default;
  ///@}

  /// The policy's answer.
  ROSTER_DETAIL_PER_MODE result<resolution> resolve(const context& ctx) const {
    return resolve_(held_.get(), ctx);
  }

  /// The policy's headcount.
  ROSTER_DETAIL_PER_MODE result<headcount> count(const context& ctx) const {
    return count_(held_.get(), ctx);
  }

  /// Whether the policy is metered.
  bool metered() const { return metered_; }

  /// The policy's reader of notices, or an empty one.
  ROSTER_DETAIL_PER_MODE notice_reader notices() const { return notices_(held_.get()); }

 private:
  bool metered_;
  std::unique_ptr<void, void (*)(void*)> held_;
  result<resolution> (*resolve_)(void*, const context&);
  result<headcount> (*count_)(void*, const context&);
  notice_reader (*notices_)(const void*);
};

}  // namespace roster
