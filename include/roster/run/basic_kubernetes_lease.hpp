#pragma once

#include <cstdint>
#include <utility>

#include <roster/run/detail/kube_lease_engine.hpp>
#include <roster/run/kubernetes_lease_options.hpp>
#include <roster/run/lease.hpp>

namespace roster {

/// The lease policy for a Kubernetes Lease, over a transport of the user's, which must honour each
/// request's `tls`. It needs the verbs `get`, `create` and `update`, and keeps the round in the
/// annotation `roster/round`. One thread may use it at a time. It moves but is not copied.
template <class Transport>
class basic_kubernetes_lease {
 public:
  /// Nothing is read or sent yet.
  explicit basic_kubernetes_lease(const kubernetes_lease_options& options, Transport transport = {})
      : engine_{options, net::any_transport{std::move(transport)}} {}

  /// As `any_lease::acquire`. Another holder's Lease has expired once these calls have seen it
  /// unchanged for that holder's lifetime, so no two clocks need agree.
  result<std::uint64_t> acquire(const lease_claim& claim, const context& ctx) {
    return engine_.acquire(claim, ctx.with_default_timeout());
  }

  /// As `any_lease::renew`.
  result<void> renew(const context& ctx) { return engine_.renew(ctx.with_default_timeout()); }

  /// As `any_lease::release`.
  result<void> release(const context& ctx) { return engine_.release(ctx.with_default_timeout()); }

 private:
  detail::kube_lease_engine engine_;
};

}  // namespace roster
