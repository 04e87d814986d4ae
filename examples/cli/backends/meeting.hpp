#pragma once

#include <functional>
#include <string>
#include <vector>

#include <roster/os/command.hpp>
#include <roster/run/control_options.hpp>
#include <roster/run/job_status.hpp>
#include <roster/run/run_options.hpp>

#include "meeting_flags.hpp"
#include "output/formats.hpp"
#include "sources.hpp"

// The meeting and the agent, for the files that declare flags.
namespace cli {

/// What the command needs of a `roster::meeting`, which lasts as long as this does.
struct held_meeting {
  roster::resolution cluster;                          ///< The agreed list.
  std::string id;                                      ///< `meeting::id`.
  std::function<roster::result<void>()> outlast_exec;  ///< `meeting::outlast_exec`.
};

/// Meets the members of the SOURCEs under `--timeout`, and accepts only a list that fits
/// `--expect-fingerprint`. `command` is what this member will become, if anything.
roster::result<held_meeting> meet(const meeting_flags& flags, const source_flags& shared,
                                  const render_options& rendering,
                                  const std::vector<std::string>& command,
                                  const roster::context& ctx);

/// `roster::run_job`, with the agent's own lines on the console. The one that is to come last,
/// about the job's time, is left in `summary`.
roster::result<roster::job_outcome> run_agent(sources source, const roster::os::command& wanted,
                                              const roster::run_options& options, bool verbose,
                                              std::string& summary, const roster::context& ctx);

/// The calls of `roster/run/control.hpp`.
///@{
roster::result<roster::job_status> read_job_status(const roster::control_options& options,
                                                   const roster::context& ctx);
roster::result<roster::job_stacks> read_job_stacks(const roster::control_options& options,
                                                   const roster::context& ctx);
roster::result<void> stop_job(const roster::control_options& options, const roster::context& ctx);
roster::result<void> restart_job(const roster::control_options& options,
                                 const roster::context& ctx);
roster::result<void> drain_host(const std::string& host, const roster::control_options& options,
                                const roster::context& ctx);
///@}

}  // namespace cli
