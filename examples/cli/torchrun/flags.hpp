#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <roster/ops/quorum.hpp>
#include <roster/os/command.hpp>
#include <roster/run/run_options.hpp>

#include "commands/commands.hpp"

namespace cli {

/// Those of torchrun's flags that have no place in the library's options.
struct torchrun_flags {
  std::optional<roster::quorum> nnodes;
  bool standalone = false;
  bool is_module = false;
  bool no_python = false;
  bool run_path = false;
  bool virtual_local_rank = false;
  /// The values of the flags that are ignored, by their names.
  std::map<std::string, std::string, std::less<>> ignored;
  /// The flags that a `PET_` variable has given.
  std::set<std::string_view> from_variables;

  /// Whether a flag's value, if it has one, is from the command line.
  bool is_typed(std::string_view flag) const { return from_variables.count(flag) == 0; }

  /// The flag, or the variable that has given it.
  std::string origin_of(std::string_view flag) const;

  /// The value of an ignored flag; empty if it is not given.
  std::string value_of(std::string_view flag) const;
};

/// Reads `N[,N...]`. An empty text has no ranks.
roster::result<std::vector<std::int32_t>> parse_ranks(std::string_view text);

/// Declares those of torchrun's flags that `run` lacks.
void add_torchrun_flags(CLI::App& command, torchrun_flags& flags, roster::run_options& options,
                        std::string& run_id);

/// Gives each of torchrun's flags that was not typed the value of its `PET_` variable.
roster::result<void> take_torchrun_variables(CLI::App& command, torchrun_flags& flags,
                                             const invocation& call);

/// Refuses the flags that ask for what `run` does not do.
void refuse_torchrun_features(const torchrun_flags& flags, const invocation& call);

/// Says which flags are ignored, and why.
void note_ignored_flags(const torchrun_flags& flags);

/// What each worker runs.
roster::os::command worker_command(const torchrun_flags& flags, const invocation& call);

}  // namespace cli
