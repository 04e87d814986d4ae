#pragma once

#include "commands/commands.hpp"
#include "commands/run_flags.hpp"

namespace cli {

/// Decides whether `run` is for this machine alone, and sets the source and the number of hosts to
/// match. It refuses a job that seems to have other hosts if nothing lists them.
roster::result<void> settle_hosts(run_flags& flags, const invocation& call,
                                  const roster::context& ctx);

}  // namespace cli
