#pragma once

#include <utility>

#include <roster/cluster_spec.hpp>
#include <roster/context.hpp>
#include <roster/policy.hpp>
#include <roster/resolution.hpp>
#include <roster/result.hpp>

namespace roster {

/// Asks one policy for the cluster, afresh at each call. It is as thread-safe as the policy.
template <class Policy>
class resolver {
  static_assert(detail::require_policy<Policy>());

 public:
  /// Over a default-constructed policy.
  resolver() = default;

  /// Over the policy given.
  explicit resolver(Policy policy) : policy_{std::move(policy)} {}

  /// A fresh snapshot, within the context's deadline or else `default_timeout`.
  ROSTER_DETAIL_PER_MODE result<resolution> resolve(const context& ctx = {}) {
    return ask(policy_, ctx);
  }
  /// The same, where the policy's `resolve` is const.
  ROSTER_DETAIL_PER_MODE result<resolution> resolve(const context& ctx = {}) const {
    return ask(policy_, ctx);
  }

  /// The spec of a fresh snapshot.
  ROSTER_DETAIL_PER_MODE result<roster::cluster_spec> cluster_spec(const context& ctx = {}) {
    return spec_of(resolve(ctx));
  }
  /// The same, where the policy's `resolve` is const.
  ROSTER_DETAIL_PER_MODE result<roster::cluster_spec> cluster_spec(const context& ctx = {}) const {
    return spec_of(resolve(ctx));
  }

  /// The policy.
  Policy& policy() noexcept { return policy_; }
  /// The policy.
  const Policy& policy() const noexcept { return policy_; }

 private:
  template <class MaybeConst>
  ROSTER_DETAIL_PER_MODE static result<resolution> ask(MaybeConst& policy, const context& ctx) {
    static_assert(detail::require_callable<MaybeConst>());
    if (auto go = ctx.may_continue(); !go) return go.error();
    return policy.resolve(ctx.with_default_timeout());
  }

  static result<roster::cluster_spec> spec_of(result<resolution>&& found) {
    if (!found) return found.error();
    return std::move(*found).spec();
  }

  Policy policy_;
};

}  // namespace roster
