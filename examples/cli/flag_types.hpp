#pragma once

#include <chrono>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include <CLI/App.hpp>

#include <roster/context.hpp>

#include "reference/flag_sheet.hpp"
#include "text.hpp"

// Flags whose values roster's own parsers read. A bad value is wrong usage, and exits with 2.
namespace cli {

/// The value of `parsed`, or a usage error about `flag`.
template <class T>
T or_usage_error(const std::string& flag, roster::result<T> parsed) {
  if (!parsed) throw CLI::ValidationError{flag, parsed.error().message()};
  return *std::move(parsed);
}

/// A check for a flag whose value must not be empty, as it is after an unset shell variable.
inline std::string refuse_empty(const std::string& text) {
  return text.empty() ? "it is empty" : "";
}

/// Declares a flag with one value, which `parse` turns into a `roster::result`.
template <class Target, class Parse>
CLI::Option* add_parsed(CLI::App& command, const std::string& flag, Target& target, Parse parse,
                        const std::string& help) {
  return command.add_option_function<std::string>(
      flag,
      [flag, &target, parse](const std::string& text) {
        target = or_usage_error(flag, parse(text));
      },
      help);
}

/// Declares a flag that may be repeated, with one value each time.
template <class Value, class Parse>
CLI::Option* add_repeated(CLI::App& command, const std::string& flag, std::vector<Value>& target,
                          Parse parse, const std::string& help) {
  const auto take = [flag, &target, parse](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) target.push_back(or_usage_error(flag, parse(text)));
  };
  return command.add_option_function<std::vector<std::string>>(flag, take, help)
      ->allow_extra_args(flag.front() != '-');
}

/// Declares a flag whose value is one of a few words.
template <class Target, class Value>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Target& target,
                        const std::vector<std::pair<std::string, Value>>& choices,
                        const std::string& help) {
  std::string words;
  std::vector<std::string> offered;
  for (const auto& each : choices) {
    words += (words.empty() ? "" : ", ") + each.first;
    offered.push_back(each.first);
  }
  const auto choose = [choices, words](const std::string& text) -> roster::result<Value> {
    for (const auto& [word, value] : choices) {
      if (word == text) return value;
    }
    return invalid(roster::in_quotes(text), " is not one of ", words);
  };
  return offer_words(add_parsed(command, flag, target, choose, help), std::move(offered));
}

/// Declares a flag whose value is a time in seconds, above 0 unless `may_be_zero`.
template <class Target>
CLI::Option* add_seconds(CLI::App& command, const std::string& flag, Target& target,
                         const std::string& help, bool may_be_zero = false) {
  const auto parse =
      [may_be_zero](const std::string& text) -> roster::result<roster::clock::duration> {
    constexpr double year = 365 * 24 * 3600;
    char* end = nullptr;
    const double seconds = std::strtod(text.c_str(), &end);
    if (!text.empty() && *end == '\0' && (seconds > 0 || (seconds == 0 && may_be_zero)) &&
        seconds <= year) {
      return std::chrono::ceil<roster::clock::duration>(std::chrono::duration<double>{seconds});
    }
    return invalid(roster::in_quotes(text), " is not a number of seconds ",
                   may_be_zero ? "from" : "above", " 0, up to a year");
  };
  return add_parsed(command, flag, target, parse, help)->type_name("SECONDS");
}

}  // namespace cli
