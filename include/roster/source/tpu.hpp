#pragma once

#include <roster/google/default_credentials.hpp>
#include <roster/net/beast_transport.hpp>
#include <roster/source/basic_tpu.hpp>

namespace roster {

/// The policy for a Cloud TPU, over HTTPS with Google's default credentials.
using tpu = basic_tpu<net::beast_transport, google::default_credentials>;

}  // namespace roster
