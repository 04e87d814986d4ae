#pragma once

#include <roster/google/default_credentials.hpp>
#include <roster/net/beast_transport.hpp>
#include <roster/source/basic_gce.hpp>

namespace roster {

/// The policy for a Compute Engine instance group, over HTTPS with Google's default credentials.
using gce = basic_gce<net::beast_transport, google::default_credentials>;

}  // namespace roster
