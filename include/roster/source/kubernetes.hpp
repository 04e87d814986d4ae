#pragma once

#include <roster/net/beast_transport.hpp>
#include <roster/source/basic_kubernetes.hpp>

namespace roster {

/// The policy for the pods that a label selector matches, over HTTPS.
using kubernetes = basic_kubernetes<net::beast_transport>;

}  // namespace roster
