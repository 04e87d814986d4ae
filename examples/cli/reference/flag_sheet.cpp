#include "reference/flag_sheet.hpp"

#include <map>
#include <utility>

#include <CLI/App.hpp>

#include "commands/commands.hpp"

namespace cli {
namespace {

// CLI11 has no place for these.
std::map<const CLI::Option*, std::vector<std::string>>& offered_words() {
  static std::map<const CLI::Option*, std::vector<std::string>> words;
  return words;
}

flag_entry describe_flag(const CLI::Option& option) {
  flag_entry flag{{}, {}, option.get_description(), option.get_group(), offered_words()[&option]};
  for (const std::string& name : option.get_snames()) flag.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) flag.names.push_back("--" + name);
  if (flag.names.empty()) {
    flag.value = option.get_name() + (option.get_expected_max() > 1 ? "..." : "");
    if (!option.get_required()) flag.value = "[" + flag.value + "]";
  } else if (option.get_items_expected_max() > 0) {
    flag.value = option.get_type_name();
  }
  return flag;
}

command_entry describe_command(const subcommand& wanted) {
  offered_words().clear();  // A new option may get the address of one that has gone.
  CLI::App declared;
  const action keeps_values_alive = wanted.declare(declared);
  command_entry command{wanted.name, wanted.summary,        {},
                        {},          declared.get_footer(), takes_command(wanted.name)};
  for (const CLI::Option* option : declared.get_options()) {
    if (option->get_group().empty()) continue;  // Hidden.
    flag_entry flag = describe_flag(*option);
    if (flag.names.empty()) {
      command.argument = std::move(flag);
    } else {
      command.flags.push_back(std::move(flag));
    }
  }
  return command;
}

}  // namespace

CLI::Option* offer_words(CLI::Option* option, std::vector<std::string> words) {
  offered_words()[option] = std::move(words);
  return option;
}

std::vector<command_entry> describe_commands() {
  std::vector<command_entry> commands;
  for (const subcommand& each : subcommands) commands.push_back(describe_command(each));
  return commands;
}

}  // namespace cli
