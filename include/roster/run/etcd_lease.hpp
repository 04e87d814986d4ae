#pragma once

#include <roster/net/beast_transport.hpp>
#include <roster/run/basic_etcd_lease.hpp>

namespace roster {

/// The lease policy for etcd, over HTTP or HTTPS.
using etcd_lease = basic_etcd_lease<net::beast_transport>;

}  // namespace roster
