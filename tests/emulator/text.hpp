#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace roster_emulator {

using string_map = std::map<std::string, std::string>;
using strings = std::vector<std::string>;
using wall_clock = std::chrono::system_clock;

inline bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

/// Removes `prefix` from `text`, if it is there.
bool consume(std::string_view& text, std::string_view prefix);
bool contains(const strings& list, std::string_view item);
/// The pieces between separators; none for an empty text.
strings split(std::string_view text, char separator);
/// The value of `key`, or "".
std::string value_of(const string_map& map, const std::string& key);
std::optional<long long> to_integer(std::string_view text);

std::string percent_decode(std::string_view text);
/// Reads a query string or a form.
string_map parse_form(std::string_view text);
/// With the URL-safe alphabet, padded.
std::string base64_encode(std::string_view bytes);
/// Takes either alphabet, padded or not.
std::optional<std::string> base64_decode(std::string_view text);
/// In whole seconds, with `Z`.
std::string rfc3339(wall_clock::time_point time);
/// As in a `Date` header.
std::string http_date(wall_clock::time_point time);
/// As Compute writes times: with milliseconds and an offset.
std::string compute_time(wall_clock::time_point time);

}  // namespace roster_emulator
