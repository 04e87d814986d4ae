#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/os/command.hpp>
#include <roster/printable.hpp>
#include <roster/result.hpp>

namespace roster::detail {

/// Such as `python`, `python3.12` or `python3.13t`.
inline bool is_name_of_python(std::string_view name) {
  return consume(name, "python") && (name.empty() || parse_index(name.substr(0, 1)));
}

/// The name under which Python could import what it is to run; empty for `-c`. Its own options must
/// leave PYTHONPATH in force.
inline result<std::string> main_module_of(const std::vector<std::string>& words) {
  for (std::size_t at = 0; at < words.size() && words[at] != "-"; ++at) {
    const std::string& word = words[at];
    std::string_view name = last_segment(word);
    if (!starts_with(word, "-")) return std::string{take_field(name, ".")};
    if (word == "--check-hash-based-pycs") ++at;
    // Each of the first four letters takes the rest of the word, or else the next word.
    const std::size_t found = word.find_first_of("cmWXEIS");
    if (starts_with(word, "--") || found == std::string::npos) continue;
    if (contains("EIS", word.substr(found, 1)))
      return invalid("it cannot work with Python's -", word.substr(found, 1));
    std::string value = word.substr(found + 1);
    if (value.empty() && ++at < words.size()) value = words[at];
    if (word[found] == 'c') return std::string{};
    if (word[found] == 'm') return value;
  }
  return invalid("Python is given no script and no module");
}

inline result<void> check_can_preload(const os::command& wanted,
                                      const std::vector<std::string>& modules) {
  if (modules.empty()) return {};
  const std::string option = cat(option_name{"run_options::preload"});
  for (const std::string& each : modules) {
    if (made_of(each, "._") && !each.empty() && !contains("." + each + ".", "..")) continue;
    return invalid(option, ": ", quote(each), " is not the name of a module")
        .with_hint("write it as after `import`, such as torch._dynamo");
  }
  if (!is_name_of_python(last_segment(wanted.program))) {
    return invalid(option, " needs a command that is Python itself, not ", quote(wanted.program))
        .with_hint("begin the command with the interpreter, as in: python train.py");
  }
  const auto script = main_module_of(wanted.arguments);
  if (!script) return script.error().within(option);
  if (std::count(modules.begin(), modules.end(), *script) == 0) return {};
  return invalid(option, ": ", *script, " is the script itself, which would run outside any round")
      .with_hint("name the libraries that it imports");
}

}  // namespace roster::detail
