#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/os/detail/child.hpp>
#include <roster/run/detail/worker_plan.hpp>

// A worker's command as the words of a message: the program, and then words whose first letter says
// what they are.
namespace roster::detail {

inline result<std::vector<std::string>> start_words(const worker_plan& worker, const context& ctx) {
  auto path = find_program(worker.command.program, ctx);
  if (!path) return path.error();
  std::vector<std::string> words{std::move(*path)};
  for (const std::string& each : worker.command.arguments) words.push_back("a" + each);
  for (const auto& [name, value] : worker.command.environment)
    words.push_back(cat("e", name, "=", value));
  for (const std::string& each : worker.unset) words.push_back("u" + each);
  for (const std::string& each : words) {
    if (each.find('\0') == std::string::npos) continue;
    return invalid("cannot run ", quote(worker.command.program),
                   ": an argument or a variable holds a zero byte");
  }
  return words;
}

inline worker_plan plan_of_words(const std::vector<std::string>& words) {
  worker_plan worker;
  worker.command.program = words.front();
  for (std::size_t i = 1; i < words.size(); ++i) {
    std::string_view word = words[i];
    if (consume(word, "a")) {
      worker.command.arguments.emplace_back(word);
    } else if (consume(word, "e")) {
      const std::string_view name = take_field(word, "=");
      worker.command.environment.emplace_back(name, word);
    } else {
      worker.unset.emplace_back(word.substr(1));
    }
  }
  return worker;
}

}  // namespace roster::detail
