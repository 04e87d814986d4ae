#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <roster/detail/message.hpp>
#include <roster/detail/text.hpp>

// Other people's text, made fit for an error message or a terminal.
namespace roster {

/// Someone's input in double quotes, cut at 200 bytes, with invisible bytes spelt out as `\x0a`.
inline std::string in_quotes(std::string_view input) {
  return detail::cat(detail::quote(input));
}

/// Another program's words, cut at 500 bytes, with spaces for control characters.
inline std::string printable(std::string said) {
  constexpr std::size_t longest = 500;
  if (said.size() > longest) {
    std::size_t end = longest;
    while (end > 0 && (static_cast<unsigned char>(said[end]) & 0xc0U) == 0x80) --end;
    said.replace(end, std::string::npos, "...");
  }
  std::replace_if(said.begin(), said.end(), detail::is_control, ' ');
  return said;
}

}  // namespace roster
