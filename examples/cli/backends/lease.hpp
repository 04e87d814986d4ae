#pragma once

#include <string>

#include <roster/run/lease.hpp>

#include "source_flags.hpp"

namespace cli {

/// The lease that `--lease TEXT` names. Nothing is read or sent yet.
roster::result<roster::any_lease> make_lease(const std::string& text, const std::string& run_id,
                                             const source_flags& flags);

}  // namespace cli
