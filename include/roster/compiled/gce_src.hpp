#pragma once

// Include this in exactly one source file of a program, with any other `_src.hpp` that it uses.

#include <roster/compiled/ops_src.hpp>
#include <roster/source/gce.hpp>

namespace roster::compiled {

// NOLINTBEGIN(misc-definitions-in-headers)
any_policy gce(const gce_options& options) {
  return roster::gce{options};
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace roster::compiled
