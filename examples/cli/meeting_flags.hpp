#pragma once

#include <string>

#include <roster/meeting/meet_options.hpp>

#include "source_flags.hpp"

namespace cli {

/// The flags of a meeting.
struct meeting_flags {
  bool wanted = false;           ///< `--meet`.
  bool refused = false;          ///< `--no-meet`.
  std::string secret_file;       ///< `--secret-file`.
  roster::meet_options options;  ///< What the other flags set.
};

/// Declares the flags of a subcommand that always meets.
void add_meeting_flags(CLI::App& command, meeting_flags& flags);

/// Declares `--meet`, `--no-meet`, and the flags of a meeting.
void add_optional_meeting_flags(CLI::App& command, meeting_flags& flags);

/// Whether one of the flags of a meeting is given, other than `--meet` and `--no-meet`.
bool has_meeting_flag(const CLI::App& command);

/// Ends a subcommand that does not meet with a usage error, if such a flag is given.
void refuse_meeting_flags(const CLI::App& command);

/// The options for the flags, with the secret read, and with jobs under their new names.
roster::result<roster::meet_options> meet_options_for(const meeting_flags& flags,
                                                      const source_flags& shared,
                                                      const roster::context& ctx);

}  // namespace cli
