#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "commands/commands.hpp"

// The words of `roster run`, which may be those of a line for torchrun.
namespace cli {

/// Moves the workers' command from `words` into `call`. It follows `--`, or begins with a script.
/// The words that are left have torchrun's flags in full and with hyphens.
void take_script_or_command(const CLI::App& run, std::vector<std::string>& words, invocation& call);

/// The line that was typed, with `source` and without the flags that only torchrun needs. It leaves
/// out the command's arguments, which may hold a secret.
std::string roster_line_for(const invocation& call, std::string_view source);

}  // namespace cli
