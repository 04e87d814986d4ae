#include "torchrun/command_line.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <fstream>
#include <optional>

#include <CLI/App.hpp>

#include <roster/format/shell.hpp>
#include <roster/os/detail/child.hpp>

#include "source_kind.hpp"
#include "source_string.hpp"
#include "text.hpp"
#include "torchrun/flag_table.hpp"

namespace cli {
namespace {

using roster::detail::starts_with;

// torchrun takes underscores, and any beginning that only one flag has.
std::string full_flag_name(const CLI::App& run, const std::string& typed) {
  if (run.get_option_no_throw(typed) != nullptr) return typed;
  std::string wanted = typed;
  std::replace(wanted.begin(), wanted.end(), '_', '-');
  const auto fitting = run.get_options([&wanted](const CLI::Option* each) {
    return !each->get_lnames().empty() && starts_with("--" + each->get_lnames().front(), wanted);
  });
  if (fitting.size() != 1) return typed;
  const std::string name = "--" + fitting.front()->get_lnames().front();
  return find_torchrun_flag(name) != nullptr ? name : typed;
}

// Takes a flag and its value, and leaves `at` on the last word of those.
std::vector<std::string> take_flag(const CLI::App& run, const std::vector<std::string>& words,
                                   std::size_t& at) {
  std::string_view value = words[at];
  const auto joined = starts_with(value, "--") ? take_prefix(value, '=') : std::nullopt;
  const std::string name = full_flag_name(run, joined.value_or(words[at]));
  if (joined && !value.empty()) return {cat(name, "=", value)};
  const CLI::Option* option = run.get_option_no_throw(name);
  if (option == nullptr || option->get_items_expected_max() == 0) return {name};
  // After `--flag=`, CLI11 would take the next word for the value.
  if (joined) return {name, ""};
  if (at + 1 == words.size() || words[at + 1] == "--") return {name};
  return {name, words[++at]};
}

bool has_source_kind(const std::string& word) {
  const auto source = parse_source(word);
  const auto kinds = make_source_kinds();
  return source && std::any_of(kinds.begin(), kinds.end(), [&source](const auto& each) {
           return each->traits().name == source->kind;
         });
}

// What is neither this nor a source is left to get the error of a mistyped source.
bool is_python_script(const std::string& word, bool has_dashes, const roster::context& ctx) {
  if (roster::detail::ends_with(word, ".py")) return true;
  if (has_dashes) return false;
  std::array<char, 256> first_line{};
  std::ifstream{word}.getline(first_line.data(), first_line.size());
  const std::string_view line = first_line.data();
  if (starts_with(line, "#!") && roster::detail::contains(line, "python")) return true;
  const auto program = roster::detail::find_program(word, ctx);
  if (!starts_with(line, "#!") && (!program || ::access(program->c_str(), X_OK) != 0)) return false;
  throw CLI::ValidationError{cat(roster::in_quotes(word),
                                 " is neither a source nor a Python script; put -- before a "
                                 "command, as in: roster run -- python train.py")};
}

bool is_only_for_torchrun(std::string_view name) {
  const torchrun_flag* flag = find_torchrun_flag(name);
  return name == "--master-addr" || name == "--virtual-local-rank" ||
         (flag != nullptr && !flag->why_ignored.empty());
}

}  // namespace

void take_script_or_command(const CLI::App& run, std::vector<std::string>& words,
                            invocation& call) {
  const bool has_dashes = std::count(words.begin(), words.end(), "--") != 0;
  const auto is_on = [&call](const char* name) { return call.ctx.env(name).value_or("0") != "0"; };
  bool takes_any_name = !has_dashes && (is_on("PET_MODULE") || is_on("PET_NO_PYTHON"));
  bool is_name_due = false;  // A program may be called `env`, as a source is.
  std::size_t at = 1;
  for (; at < words.size() && words[at] != "--"; ++at) {
    const std::string& word = words[at];
    if (word.size() > 1 && word.front() == '-') {
      call.typed.push_back(take_flag(run, words, at));
      const std::string& name = call.typed.back().front();
      if (name == "-m" || name == "--module" || name == "--no-python")
        takes_any_name = is_name_due = true;
      continue;
    }
    call.is_script =
        has_source_kind(word)
            ? is_name_due && !has_dashes && word.find_first_of(":=") == std::string::npos
            : takes_any_name || is_python_script(word, has_dashes, call.ctx);
    if (call.is_script) break;
    call.typed.push_back({word});
  }
  if (at < words.size() && !call.is_script) ++at;
  call.command.assign(words.begin() + static_cast<std::ptrdiff_t>(at), words.end());
  words.resize(1);
  for (const auto& each : call.typed) words.insert(words.end(), each.begin(), each.end());
}

std::string roster_line_for(const invocation& call, std::string_view source) {
  using roster::detail::shell_quote;
  std::string line = cat("roster run", source.empty() ? "" : " ", source);
  for (const std::vector<std::string>& words : call.typed) {
    if (is_only_for_torchrun(words.front().substr(0, words.front().find('=')))) continue;
    for (const std::string& each : words) line += " " + shell_quote(each);
  }
  line += cat(call.is_script ? " " : " -- ", shell_quote(call.command.front()));
  return call.command.size() > 1 ? line + " ..." : line;
}

}  // namespace cli
