#pragma once

#include <cstdint>
#include <utility>

#include <roster/run/detail/etcd_lease_engine.hpp>
#include <roster/run/etcd_lease_options.hpp>
#include <roster/run/lease.hpp>

namespace roster {

/// The lease policy for etcd 3.4 or later, over a transport of the user's, which must honour each
/// request's `tls`. It keeps the keys `KEY/holder` and `KEY/round`. One thread may use it at a
/// time. It moves but is not copied.
template <class Transport>
class basic_etcd_lease {
 public:
  /// Nothing is read or sent yet.
  explicit basic_etcd_lease(const etcd_lease_options& options, Transport transport = {})
      : engine_{options, net::any_transport{std::move(transport)}} {}

  /// As `any_lease::acquire`. etcd itself decides when a lease has expired.
  result<std::uint64_t> acquire(const lease_claim& claim, const context& ctx) {
    return engine_.acquire(claim, ctx.with_default_timeout());
  }

  /// As `any_lease::renew`.
  result<void> renew(const context& ctx) { return engine_.renew(ctx.with_default_timeout()); }

  /// As `any_lease::release`.
  result<void> release(const context& ctx) { return engine_.release(ctx.with_default_timeout()); }

 private:
  detail::etcd_lease_engine engine_;
};

}  // namespace roster
