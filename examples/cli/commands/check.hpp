#pragma once

#include <roster/resolution.hpp>

#include "source_flags.hpp"

namespace cli {

/// Prints the warnings of `roster::check_cluster`, and fails with its fatal findings.
roster::result<void> require_sound(const roster::resolution& found, const source_flags& flags,
                                   const roster::context& ctx);

}  // namespace cli
