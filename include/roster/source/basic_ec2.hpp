#pragma once

#include <string>
#include <utility>

#include <roster/aws/credentials.hpp>
#include <roster/aws/detail/ec2/ec2_fleet.hpp>
#include <roster/aws/ec2_options.hpp>
#include <roster/end_notice.hpp>

namespace roster {

/// The policy for EC2 instances, over a transport and a credential source of the user's. It signs
/// with OpenSSL, and keeps its key and connections between calls; one thread may use it at a time.
template <class Transport, class Credentials>
class basic_ec2 {
 public:
  /// Resolves the instances that `options` name; by default, this instance's Auto Scaling group.
  explicit basic_ec2(ec2_options options = {}, Transport transport = {},
                     Credentials credentials = {})
      : fleet_{std::move(options), net::any_transport{std::move(transport)},
               aws::any_credentials{std::move(credentials)}} {}

  /// The instances that are running and in service, and which of them this is. While the caller
  /// waits, those that their group considers unhealthy are left out.
  result<resolution> resolve(const context& ctx) {
    return fleet_.resolve(ctx.with_default_timeout());
  }

  /// Who is there, from one listing.
  result<headcount> count(const context& ctx) { return fleet_.count(ctx.with_default_timeout()); }

  /// Tries the credentials on the calls that `resolve` makes, and says where they came from.
  result<std::string> check_credentials(const context& ctx) {
    return fleet_.check_credentials(ctx.with_default_timeout());
  }

  /// The APIs have a quota, which all members share.
  bool metered() const { return true; }

  /// Reads this instance's notices from its metadata. It is empty if the transport has no
  /// `another`.
  notice_reader notices() const { return fleet_.notices(); }

 private:
  detail::ec2_fleet fleet_;
};

}  // namespace roster
