#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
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

/// Python's own options must lead to a script, a module or code, and leave PYTHONPATH in force.
inline result<void> check_python_arguments(const std::vector<std::string>& words) {
  bool is_value = false;
  for (std::string_view word : words) {
    if (std::exchange(is_value, word == "--check-hash-based-pycs")) continue;
    if (word == "-") break;
    if (!consume(word, "-")) return {};
    if (starts_with(word, "-")) continue;
    for (std::size_t i = 0; i < word.size(); ++i) {
      const char letter = word[i];
      if (letter == 'c' || letter == 'm') return {};
      if (letter == 'E' || letter == 'I' || letter == 'S')
        return invalid("it cannot work with Python's -", word.substr(i, 1));
      if (letter != 'W' && letter != 'X') continue;
      is_value = i + 1 == word.size();
      break;
    }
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
  const auto sound = check_python_arguments(wanted.arguments);
  return sound ? sound : sound.error().within(option);
}

}  // namespace roster::detail
