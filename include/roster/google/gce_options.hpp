#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <roster/google/address_kind.hpp>
#include <roster/google/client_options.hpp>
#include <roster/member_order.hpp>

namespace roster {

/// Which instance group to resolve, and how.
struct gce_options {
  /// Id or number. If empty: from the environment, the credentials or the metadata server.
  std::string project{};
  /// A zone, or a region for a regional group. If empty: `CLOUDSDK_COMPUTE_ZONE`, or this VM's.
  std::string location{};
  /// The group's name. If empty: the managed group that made this VM.
  std::string group{};
  /// Every member's port.
  std::uint16_t port = 8470;
  /// The job that the members form.
  std::string job = "worker";
  /// One of the group's named ports, in place of `port`.
  std::string named_port{};
  /// The network interface, counted from 0.
  std::size_t nic = 0;
  /// Which address of that interface.
  google::address_kind address = google::address_kind::internal;
  /// How members get their indices.
  member_order order = member_order::address;
  /// Token, endpoint, trust and retries.
  google::client_options client{};
};

}  // namespace roster
