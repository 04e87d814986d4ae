#pragma once

#include <utility>

#include <roster/run/detail/lease/kube_lease_engine.hpp>
#include <roster/run/detail/lease/lease_policy.hpp>
#include <roster/run/kubernetes_lease_options.hpp>
#include <roster/run/lease.hpp>

namespace roster {

/// The lease policy for a Kubernetes Lease, over a transport of the user's, which must honour each
/// request's `tls`. It needs the verbs `get`, `create` and `update`, and keeps the annotations
/// `roster/round` and `roster/succeeded`. One thread may use it at a time. It moves but is not
/// copied.
///
/// Another holder's Lease has expired once `acquire` has seen it unchanged for that holder's
/// lifetime, so no two clocks need agree.
template <class Transport>
class basic_kubernetes_lease : public detail::lease_policy<detail::kube_lease_engine> {
 public:
  /// Nothing is read or sent yet.
  explicit basic_kubernetes_lease(const kubernetes_lease_options& options, Transport transport = {})
      : lease_policy{options, net::any_transport{std::move(transport)}} {}
};

}  // namespace roster
