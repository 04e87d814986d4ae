#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include <roster/format/detail/plain_text.hpp>

// The settings files of `aws` and `gcloud`. Boost's reader takes neither `KEY: VALUE` nor nested
// keys, which they may hold.
namespace roster::detail {

/// A section's settings. One that is indented under `ec2 =` has a key such as `ec2.endpoint_url`.
using ini_section = std::map<std::string, std::string, std::less<>>;
using ini_sections = std::map<std::string, ini_section, std::less<>>;

/// `profile  "a b"` as `profile a b`.
inline std::string ini_section_name(std::string_view title) {
  std::string_view name = trim(title);
  const std::string_view kind = take_word(name);
  name = trim(name);
  if (name.size() >= 2 && (name.front() == '"' || name.front() == '\'') &&
      name.back() == name.front()) {
    name = name.substr(1, name.size() - 2);
  }
  return name.empty() ? std::string{kind} : cat(kind, " ", name);
}

/// Errors never quote the text, which may hold secrets.
inline result<ini_sections> parse_ini(std::string_view bytes) {
  const auto text = plain_text(bytes);
  if (!text) return text.error();
  ini_sections sections;
  ini_section* current = nullptr;
  std::string parent;  // The last key without a value, which deeper lines belong to.
  std::size_t parent_indent = 0;
  std::string* last_value = nullptr;
  std::size_t number = 0;
  for (std::string_view rest = *text; !rest.empty();) {
    const std::string_view whole = take_field(rest, "\n");
    std::string_view line = trim(whole);
    ++number;
    if (line.empty() || line.front() == '#' || line.front() == ';') continue;
    if (line.front() == '[' && contains(line, "]")) {
      current = &sections[ini_section_name(line.substr(1, line.find(']') - 1))];
      parent.clear();
      last_value = nullptr;
      continue;
    }
    const std::size_t indent = whole.find_first_not_of(spaces);
    if (line.find_first_of("=:") == std::string_view::npos) {
      if (last_value == nullptr || !parent.empty() || indent <= parent_indent) {
        return invalid("line ", number, " is neither a [section] nor KEY = VALUE");
      }
      *last_value += cat(" ", line);  // A value goes on in the indented lines below it.
      continue;
    }
    if (current == nullptr) return invalid("line ", number, " comes before any [section]");
    std::string key = to_lower(trim(take_field(line, "=:")));
    if (!parent.empty() && indent > parent_indent) {
      key = cat(parent, ".", key);
    } else {
      parent = trim(line).empty() ? key : "";
      parent_indent = indent;
    }
    const auto [setting, is_new] = current->emplace(std::move(key), trim(line));
    if (!is_new) return invalid("line ", number, " repeats a key of its section");
    last_value = &setting->second;
  }
  return sections;
}

/// Empty if it is not set. As in Python's files, every section inherits from `[DEFAULT]`.
inline std::string ini_value(const ini_sections& sections, std::string_view section,
                             std::string_view key) {
  for (const std::string_view name : {section, std::string_view{"DEFAULT"}}) {
    const auto found = sections.find(name);
    if (found == sections.end()) break;
    const auto setting = found->second.find(key);
    if (setting != found->second.end()) return setting->second;
  }
  return {};
}

}  // namespace roster::detail
