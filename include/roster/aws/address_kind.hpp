#pragma once

namespace roster::aws {

/// Which of an instance's addresses its peers are to use. All are of its primary interface.
enum class address_kind {
  private_ip,    ///< The private IPv4 address, or IPv6 on an instance without IPv4.
  public_ip,     ///< The public IPv4 address, or IPv6 on an instance without IPv4.
  ipv6,          ///< The IPv6 address.
  private_name,  ///< The private DNS name.
  public_name,   ///< The public DNS name.
};

}  // namespace roster::aws
