#pragma once

#include <cstdint>
#include <string>

#include <roster/member_order.hpp>

namespace roster {

/// Which records list the members.
enum class dns_record {
  automatic,  ///< SRV if the name begins with `_`; else A, or AAAA if there is no A.
  a,          ///< IPv4 addresses.
  aaaa,       ///< IPv6 addresses.
  srv,        ///< Targets and ports.
};

/// Which name to resolve, and how.
struct dns_options {
  /// `NAME` or `NAME:PORT`. The system's search domains apply.
  std::string name{};
  /// The port of members for which neither `name` nor a record gives one.
  std::uint16_t port = 2222;
  /// The job that the members form.
  std::string job = "worker";
  /// The records to ask for.
  dns_record record = dns_record::automatic;
  /// How members get their indices, since name servers shuffle their answers.
  member_order order = member_order::name;
};

}  // namespace roster
