#pragma once

#include <string>

#include <roster/google/client_options.hpp>
#include <roster/google/gce_options.hpp>
#include <roster/google/tpu_options.hpp>
#include <roster/source/any_policy.hpp>

#include "sources/source_flags.hpp"

namespace cli {

/// The policy for all the SOURCEs merged or, with none, for what the environment names. A SOURCE
/// that makes no sense is a usage error.
roster::any_policy make_policy(const source_flags& flags);

/// What a `gce` SOURCE and the flags say together.
roster::gce_options gce_options_for(const source_string& source, const source_flags& flags);

/// What a `tpu` SOURCE and the flags say together.
roster::tpu_options tpu_options_for(const source_string& source, const source_flags& flags);

/// What the flags say of how to reach Google.
roster::google::client_options google_client_for(const source_flags& flags);

/// Whether any SOURCE is asked over the network.
bool uses_network(const source_flags& flags);

/// The SOURCEs, for `--help`.
std::string describe_source_kinds();

}  // namespace cli
