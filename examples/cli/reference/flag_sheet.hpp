#pragma once

#include <string>
#include <vector>

namespace CLI {
class Option;
}

// The subcommands and their flags as plain data, read back from their declarations.
namespace cli {

/// One flag, or one positional argument.
struct flag_entry {
  std::vector<std::string> names;  ///< With their dashes; none for a positional argument.
  std::string value;               ///< Such as `SECONDS`; empty if it takes none.
  std::string help;                ///< It may have several lines.
  std::string group;               ///< Its heading in `--help`.
  std::vector<std::string> words;  ///< The values that a shell should offer.

  /// Whether its value names a file or a folder.
  bool takes_path() const {
    return value == "FILE" || value == "PATH" || value == "PEM" || value == "DIR";
  }
};

/// One subcommand.
struct command_entry {
  std::string name;               ///< As it is typed.
  std::string summary;            ///< One line.
  std::vector<flag_entry> flags;  ///< In the order of `--help`.
  flag_entry argument;            ///< Its positional argument, if `argument.value` is not empty.
  std::string footer;             ///< Laid out in lines and columns.
  bool takes_command;             ///< Whether another program follows `--`.
};

/// Records the values that a shell should offer for `option`, and returns it.
CLI::Option* offer_words(CLI::Option* option, std::vector<std::string> words);

/// Every subcommand.
std::vector<command_entry> describe_commands();

}  // namespace cli
