#pragma once

#include <utility>

#include <roster/run/detail/lease/etcd_lease_engine.hpp>
#include <roster/run/detail/lease/lease_policy.hpp>
#include <roster/run/etcd_lease_options.hpp>
#include <roster/run/lease.hpp>

namespace roster {

/// The lease policy for etcd 3.4 or later, over a transport of the user's, which must honour each
/// request's `tls`. It keeps the keys `KEY/holder`, `KEY/round` and `KEY/succeeded`. One thread may
/// use it at a time. It moves but is not copied.
///
/// etcd itself decides when a lease has expired.
template <class Transport>
class basic_etcd_lease : public detail::lease_policy<detail::etcd_lease_engine> {
 public:
  /// Nothing is read or sent yet.
  explicit basic_etcd_lease(const etcd_lease_options& options, Transport transport = {})
      : lease_policy{options, net::any_transport{std::move(transport)}} {}
};

}  // namespace roster
