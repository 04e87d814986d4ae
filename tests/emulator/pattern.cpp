#include "pattern.hpp"

#include <algorithm>
#include <boost/regex.hpp>

namespace roster_emulator {
namespace {

constexpr const char* special = "\\.[](){}*+?|^$";

/// Rewrites `a(b|c)` as `ab`, `ac`, and `b|c` as `b`, `c`. Other groups leave it in one piece.
strings alternatives(const std::string& expression) {
  const auto open = expression.find('(');
  if (expression.find_first_of("\\[") != std::string::npos) return {expression};
  if (open == std::string::npos) return split(expression, '|');
  const auto head = expression.substr(0, open);
  auto inside = std::string_view{expression}.substr(open + 1);
  consume(inside, "?:");
  if (head.find_first_of(special) != std::string::npos || inside.size() < 2 ||
      inside.find_first_of("()") != inside.size() - 1) {
    return {expression};
  }
  auto pieces = split(inside.substr(0, inside.size() - 1), '|');
  for (auto& piece : pieces) piece.insert(0, head);
  return pieces;
}

std::string literal_prefix(const std::string& expression) {
  if (expression.find('|') != std::string::npos) return "";
  auto end = expression.find_first_of(special);
  if (end != std::string::npos && end > 0 && expression.find_first_of("*?{") == end) --end;
  return expression.substr(0, end);
}

}  // namespace

pattern::pattern(const std::string& expression) {
  static const boost::regex not_in_re2{R"(\(\?(=|!|<=|<!|>)|\\[1-9]|[*+?]\+)"};
  if (boost::regex_search(expression, not_in_re2)) {
    throw std::runtime_error{"not an RE2 expression: " + expression};
  }
  const boost::regex compiled{expression};
  auto pieces = alternatives(expression);
  if (pieces.empty()) pieces.emplace_back();
  prefix_ = literal_prefix(pieces.front());
  for (const auto& piece : pieces) {
    const auto literal = literal_prefix(piece);
    while (!starts_with(literal, prefix_)) prefix_.pop_back();
    if (piece == literal) {
      literals_.insert(literal);
    } else if (piece == literal + ".*") {
      stems_.push_back(literal);
    } else if (!regex_) {
      regex_ = [compiled](std::string_view text) {
        return boost::regex_match(text.data(), text.data() + text.size(), compiled);
      };
    }
  }
}

bool pattern::matches(std::string_view text) const {
  if (regex_) return regex_(text);
  return literals_.count(text) != 0 ||
         std::any_of(stems_.begin(), stems_.end(),
                     [&](const std::string& stem) { return starts_with(text, stem); });
}

}  // namespace roster_emulator
