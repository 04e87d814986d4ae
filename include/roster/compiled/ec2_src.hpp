#pragma once

// Include this in exactly one source file of a program, with any other `_src.hpp` that it uses.

#include <roster/compiled/ops_src.hpp>
#include <roster/source/ec2.hpp>

namespace roster::compiled {

// NOLINTBEGIN(misc-definitions-in-headers)
any_policy ec2(const ec2_options& options) {
  return roster::ec2{options};
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace roster::compiled
