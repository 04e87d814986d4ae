#pragma once

#include <roster/meeting/meeting.hpp>

#include "meeting_flags.hpp"

namespace cli {

/// Meets the members of the SOURCEs under `--timeout`, and checks their list against
/// `--expect-fingerprint`.
roster::result<roster::meeting> meet(const meeting_flags& flags, const source_flags& shared,
                                     const roster::context& ctx);

}  // namespace cli
