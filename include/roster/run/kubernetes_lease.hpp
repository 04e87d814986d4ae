#pragma once

#include <roster/net/beast_transport.hpp>
#include <roster/run/basic_kubernetes_lease.hpp>

namespace roster {

/// The lease policy for a Kubernetes Lease, over HTTPS.
using kubernetes_lease = basic_kubernetes_lease<net::beast_transport>;

}  // namespace roster
