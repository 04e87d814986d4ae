#pragma once

#include <optional>
#include <string>

#include <roster/world_size/plan.hpp>

#include "commands/commands.hpp"
#include "source_flags.hpp"

namespace cli {

/// The flags of `roster world-size`.
struct world_size_flags {
  source_flags shared;
  std::optional<source_string> group;
  roster::world_size_options options;
  std::optional<std::string> template_path;
  std::optional<std::string> coordinator_template_path;
  roster::template_syntax syntax = roster::template_syntax::automatic;
  std::optional<std::string> restore_path;
  bool force = false;
  bool dry_run = false;
  bool json = false;
};

/// Plans the change, applies it unless this is a dry run, and prints the report.
roster::result<void> run_world_size(const world_size_flags& flags, const invocation& call);

}  // namespace cli
