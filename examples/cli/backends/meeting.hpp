#pragma once

#include <functional>
#include <string>

#include <roster/os/command.hpp>
#include <roster/run/run_options.hpp>

#include "meeting_flags.hpp"
#include "sources.hpp"

// The meeting and the agent, for the files that declare flags.
namespace cli {

/// What the command needs of a `roster::meeting`, which lasts as long as this does.
struct held_meeting {
  roster::resolution cluster;                          ///< The agreed list.
  std::string id;                                      ///< `meeting::id`.
  std::function<roster::result<void>()> outlast_exec;  ///< `meeting::outlast_exec`.
};

/// Meets the members of the SOURCEs under `--timeout`, and checks their list against
/// `--expect-fingerprint`.
roster::result<held_meeting> meet(const meeting_flags& flags, const source_flags& shared,
                                  const roster::context& ctx);

/// `roster::run_job`.
roster::result<roster::job_outcome> run_agent(sources source, const roster::os::command& wanted,
                                              const roster::run_options& options,
                                              const roster::context& ctx);

}  // namespace cli
