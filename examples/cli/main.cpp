#include <algorithm>
#include <exception>
#include <iterator>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <roster/detail/text.hpp>
#include <roster/os/detail/standard_streams.hpp>
#include <roster/printable.hpp>
#include <roster/version.hpp>

#include "commands/commands.hpp"
#include "init_process.hpp"
#include "output/console.hpp"
#include "output/flag_names.hpp"
#include "signals.hpp"
#include "torchrun/command_line.hpp"

namespace cli {
namespace {

enum exit_status { exit_done = 0, exit_failed = 1, exit_wrong_usage = 2 };

const subcommand* subcommand_named(std::string_view name) {
  const auto* found = std::find_if(std::begin(subcommands), std::end(subcommands),
                                   [name](const subcommand& each) { return each.name == name; });
  return found == std::end(subcommands) ? nullptr : found;
}

// `help` stands for `--help`, and `help exec` for `exec --help`.
std::vector<std::string> spell_out_help(const std::vector<std::string>& words) {
  const std::string topic = words.size() > 1 ? words[1] : "help";
  if (topic == "help" || topic == "--help" || topic == "-h") return {"--help"};
  if (subcommand_named(topic) != nullptr) return {topic, "--help"};
  throw CLI::ValidationError{"there is no subcommand " + roster::in_quotes(topic)};
}

// What follows `exec ... --` is another program's, and CLI11 must not read it.
std::vector<std::string> take_command(std::vector<std::string>& words) {
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (dashes == words.end()) return {};
  std::vector<std::string> command{dashes + 1, words.end()};
  words.erase(dashes, words.end());
  return command;
}

exit_status conclude(const roster::result<void>& outcome) {
  if (outcome) return exit_done;
  complain(outcome.error().message());
  return exit_failed;
}

exit_status parse_and_run(CLI::App& app, std::vector<std::string> words) {
  if (!words.empty() && words.front() == "help") words = spell_out_help(words);
  const std::string first_word = words.empty() ? "" : words.front();
  const subcommand* named = subcommand_named(first_word);
  std::map<const CLI::App*, action> actions;
  for (const subcommand& each : subcommands) {
    // Declaring the others' flags would take milliseconds.
    if (named != nullptr && named != &each) continue;
    CLI::App* command = app.add_subcommand(each.name, each.summary)->footer("");
    actions[command] = each.declare(*command);
  }

  // The command of `exec` takes this process's place, and its duties.
  if (first_word != "exec") leave_init_to_a_parent();
  invocation call{cancel_on_signals(), {}};
  if (first_word == "exec") call.command = take_command(words);
  if (first_word == "run") take_script_or_command(*app.get_subcommand("run"), words, call);
  app.parse(std::vector<std::string>{words.rbegin(), words.rend()});
  if (app.get_subcommands().empty()) throw CLI::ValidationError{"a subcommand is required"};
  const CLI::App* chosen = app.get_subcommands().front();
  std::optional<clean_up_scope> clean_up;
  if (subcommand_named(chosen->get_name())->starts_servers) clean_up.emplace();
  return conclude(actions.at(chosen)(call));
}

int run_command_line(int argc, char** argv) {
  CLI::App app{purpose, "roster"};
  app.set_version_flag("--version", "roster " + std::string{roster::version});
  app.require_subcommand(0, 1);
  app.footer(std::string{"`roster help SUBCOMMAND` lists its flags. "} + exit_statuses);
  std::vector<std::string> words{argv + std::min(argc, 1), argv + argc};
  if (argc > 0 && roster::detail::last_segment(argv[0]) == "torchrun")
    words.insert(words.begin(), "run");
  try {
    return parse_and_run(app, words);
  } catch (const CLI::Success& asked) {
    std::ostringstream answer;
    app.exit(asked, answer);
    return conclude(print(answer.str()));
  } catch (const CLI::RuntimeError& ending) {
    return ending.get_exit_code();
  } catch (const CLI::Error& misuse) {
    const auto chosen = app.get_subcommands();
    complain(misuse.what());
    note("see `roster " + (chosen.empty() ? "" : chosen.front()->get_name() + " ") + "--help`");
    return exit_wrong_usage;
  }
}

}  // namespace
}  // namespace cli

int main(int argc, char** argv) {
  roster::detail::spell_option = cli::flag_for;
  roster::detail::reserve_standard_streams();
  try {
    return cli::run_command_line(argc, argv);
  } catch (const std::exception& thrown) {
    cli::complain(thrown.what());
    return cli::exit_failed;
  }
}
