#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <roster/aws/address_kind.hpp>
#include <roster/aws/client_options.hpp>
#include <roster/member_order.hpp>

namespace roster {

/// Which EC2 instances to resolve, and how. With no group and no tags: this instance's own group.
struct ec2_options {
  /// If empty: `AWS_REGION`, `AWS_DEFAULT_REGION`, the profile's, or this instance's.
  std::string region{};
  /// An Auto Scaling group's name.
  std::string group{};
  /// In place of a group: the instances that have all of these tags, with exactly these values.
  std::map<std::string, std::string> tags{};
  /// Every member's port.
  std::uint16_t port = 8470;
  /// The job that the members form.
  std::string job = "worker";
  /// Which address of each instance.
  aws::address_kind address = aws::address_kind::private_ip;
  /// How members get their indices. Their names are their instance ids, which sort as plain text.
  member_order order = member_order::name;
  /// Profile, endpoint, trust and retries.
  aws::client_options client{};
};

}  // namespace roster
