#pragma once

#include <cerrno>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <roster/printable.hpp>
#include <roster/result.hpp>

// Putting the command's own messages together, and taking its arguments apart.
namespace cli {

using roster::detail::cat;
using roster::detail::fail;
using roster::detail::invalid;

/// The error for a system call that has just failed to do `deed`.
inline roster::error cannot(std::string_view deed, std::string_view subject, int number = errno) {
  return fail(roster::errc::io, "cannot ", deed, " ", subject, ": ",
              std::generic_category().message(number));
}

/// The fields between separators. A separator at the very end does not begin another field.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::istringstream in{std::string{text}};
  std::vector<std::string> fields;
  for (std::string field; std::getline(in, field, separator);) fields.push_back(field);
  return fields;
}

/// Takes what precedes the first `separator`, and the separator, off `text`, if it has one.
inline std::optional<std::string> take_prefix(std::string_view& text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return std::nullopt;
  std::string prefix{text.substr(0, at)};
  text.remove_prefix(at + 1);
  return prefix;
}

}  // namespace cli
