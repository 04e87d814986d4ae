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

/// Whose file it is. Only `aws` has nested keys.
enum class ini_dialect { aws, gcloud };

/// Whether a line reads as `[section]` or `name = value`, which a URL or a flag does not.
inline bool starts_ini_entry(std::string_view line) {
  if (line.front() == '[') return contains(line, "]");
  const std::size_t end = line.find_first_of("=:");
  return end != std::string_view::npos && made_of(line.substr(0, end), "_ \t") &&
         !starts_with(line.substr(end), "://");
}

/// As in Python's files, a line that is indented more than its key goes on with that key's value.
/// But an entry that is indented by mistake stays an entry, since it may be a secret, and the value
/// above one that errors quote. Only a command and a nested table take in every such line.
/// Errors never quote the text, which may hold secrets.
inline result<ini_sections> parse_ini(std::string_view bytes, ini_dialect dialect) {
  const auto text = plain_text(bytes);
  if (!text) return text.error();
  ini_sections sections;
  ini_section* section = nullptr;
  std::pair<const std::string, std::string>* setting = nullptr;
  std::size_t key_indent = 0;
  std::size_t number = 0;
  for (std::string_view rest = *text; !rest.empty();) {
    const std::string_view whole = take_field(rest, "\n");
    std::string_view line = trim(whole);
    ++number;
    if (line.empty() || line.front() == '#' || line.front() == ';') continue;
    const std::size_t indent = whole.find_first_not_of(spaces);
    if (setting != nullptr && indent > key_indent) {
      auto& [key, value] = *setting;
      const bool is_command = key == "credential_process";
      if (dialect == ini_dialect::aws && value.empty() && !is_command) {
        if (!contains(line, "=")) return invalid("line ", number, " is not a nested KEY = VALUE");
        const std::string nested = to_lower(trim(take_field(line, "=")));
        (*section)[cat(key, ".", nested)] = trim(line);
        continue;
      }
      if (is_command || !starts_ini_entry(line)) {
        value += cat(value.empty() ? "" : " ", line);
        continue;
      }
    }
    if (line.front() == '[' && contains(line, "]")) {
      section = &sections[ini_section_name(line.substr(1, line.find(']') - 1))];
      setting = nullptr;
    } else if (line.find_first_of("=:") == std::string_view::npos) {
      return invalid("line ", number, " is neither a [section] nor KEY = VALUE");
    } else if (section == nullptr) {
      return invalid("line ", number, " comes before any [section]");
    } else {
      std::string key = to_lower(trim(take_field(line, "=:")));
      const auto [added, is_new] = section->emplace(std::move(key), trim(line));
      if (!is_new) return invalid("line ", number, " repeats a key of its section");
      setting = &*added;
      key_indent = indent;
    }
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
