#pragma once

namespace roster::google {

/// Which of a VM's addresses its peers are to use.
enum class address_kind {
  internal,       ///< The internal IPv4 address, or IPv6 on an interface without IPv4.
  external,       ///< The external IPv4 address, or IPv6 on an interface without IPv4.
  internal_ipv6,  ///< The internal IPv6 address.
  external_ipv6,  ///< The external IPv6 address.
  dns,            ///< The custom host name, else `NAME.ZONE.c.PROJECT.internal`.
  global_dns,     ///< The custom host name, else `NAME.c.PROJECT.internal`.
};

}  // namespace roster::google
