#pragma once

#include <cstddef>

#include <roster/source/any_policy.hpp>

#include "source_flags.hpp"

namespace cli {

/// The policy for all the SOURCEs merged or, with none, for what the environment names. A SOURCE
/// that makes no sense is a usage error.
roster::any_policy make_policy(const source_flags& flags);

/// Whether detection finds a source, even a broken one.
bool environment_names_cluster(const roster::context& ctx);

/// The hosts of what detection finds; 0 if it fails.
std::size_t detected_host_count(const roster::context& ctx);

}  // namespace cli
