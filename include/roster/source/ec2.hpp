#pragma once

#include <roster/aws/default_credentials.hpp>
#include <roster/net/beast_transport.hpp>
#include <roster/source/basic_ec2.hpp>

namespace roster {

/// The policy for EC2 instances, over HTTPS with the credentials that the `aws` command would use.
using ec2 = basic_ec2<net::beast_transport, aws::default_credentials>;

}  // namespace roster
