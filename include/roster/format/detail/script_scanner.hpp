#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/format/detail/python_format.hpp>
#include <roster/result.hpp>

namespace roster::detail {

enum class script_value { rank, world_size, host, nic };

inline constexpr std::array<std::string_view, 4> placeholder_names{"rank_arg", "world_size_arg",
                                                                   "host_arg", "nic_arg"};

struct placeholder {
  std::string text_before;
  script_value value;
  python_format format;
};

struct scanned_script {
  std::vector<placeholder> placeholders;
  std::string tail;
  short_list doubled_lines;  // With doubled braces that the other syntax would read otherwise.
  short_list dollar_lines;   // With `${rank_arg}` or the like.
};

/// Splits a template into text and placeholders, in one of the two syntaxes.
class script_scanner {
 public:
  static result<scanned_script> scan(std::string_view text, bool python) {
    script_scanner scanner{python};
    for (std::size_t number = 1; !text.empty(); ++number) {
      const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
      text.remove_prefix(line.size());
      if (auto read = scanner.read_line(line, number); !read) {
        return read.error().within(cat("line ", number));
      }
    }
    return std::move(scanner.script_);
  }

 private:
  static constexpr std::size_t longest_field = 100;

  struct field {
    std::string_view whole;
    std::string_view name;
    std::string_view format;
  };

  explicit script_scanner(bool python) : python_{python} {}

  static std::optional<field> field_at(std::string_view rest) {
    const std::size_t close = rest.substr(0, longest_field).find('}');
    if (rest.front() != '{' || close == std::string_view::npos) return std::nullopt;
    const std::string_view inside = rest.substr(1, close - 1);
    const std::string_view name = inside.substr(0, inside.find_first_of("!:.["));
    return field{rest.substr(0, close + 1), name, inside.substr(name.size())};
  }

  static std::optional<script_value> value_named(std::string_view name) {
    for (std::size_t i = 0; i < placeholder_names.size(); ++i) {
      if (placeholder_names[i] == name) return static_cast<script_value>(i);
    }
    return std::nullopt;
  }

  static bool is_misspelt(const field& found) {
    std::string name = to_lower(trim(found.name));
    std::replace(name.begin(), name.end(), '-', '_');
    // Spares jq's `{some_arg: .x}`.
    if (!made_of(name, "_") || !python_format::parse(found.format, true)) return false;
    return ends_with(name, "_arg") ||
           std::any_of(placeholder_names.begin(), placeholder_names.end(),
                       [&name](std::string_view known) { return starts_with(name, known); });
  }

  // Only Python's syntax explains `${{VAR}}`, `{{{{` or a block that spans lines.
  static bool doubles_ambiguously(std::string_view line) {
    const std::size_t last_close = line.rfind("}}");
    if (last_close == std::string_view::npos) return false;
    for (std::size_t at = line.find("{{"); at < last_close;) {
      const std::size_t end = line.find_first_not_of('{', at);
      if (end - at < 4 && (at == 0 || line[at - 1] != '$')) return true;
      at = line.find("{{", end);
    }
    return false;
  }

  result<void> read_line(std::string_view line, std::size_t number) {
    if (python_ ? doubles_ambiguously(line) : contains(line, "{{")) {
      script_.doubled_lines.add(number);
    }
    dollar_seen_ = false;
    for (std::size_t at = 0; at < line.size();) {
      const auto used = read_next(line.substr(at), at > 0 && line[at - 1] == '$');
      if (!used) return used.error();
      at += *used;
    }
    if (dollar_seen_) script_.dollar_lines.add(number);
    return {};
  }

  // Returns how many bytes it took.
  result<std::size_t> read_next(std::string_view rest, bool after_dollar) {
    const char first = rest.front();
    if (first != '{' && first != '}') return keep(first, 1);
    if (python_ && rest.size() > 1 && rest[1] == first) return keep(first, 2);

    const auto found = field_at(rest);
    const auto value = found ? value_named(found->name) : std::nullopt;
    dollar_seen_ = dollar_seen_ || (value && after_dollar);
    if (!python_ && after_dollar) return keep(first, 1);
    if (value) return add(*found, *value);
    if (found && is_misspelt(*found)) {
      return invalid(quote(found->whole), " is no placeholder; they are {rank_arg}, ",
                     "{world_size_arg}, {host_arg} and {nic_arg}");
    }
    if (!python_) return keep(first, 1);
    return invalid(quote(found ? found->whole : rest.substr(0, 1)),
                   " is no placeholder, and in Python's syntax other braces are doubled");
  }

  std::size_t keep(char c, std::size_t used) {
    script_.tail += c;
    return used;
  }

  result<std::size_t> add(const field& found, script_value value) {
    const bool number = value == script_value::rank || value == script_value::world_size;
    auto format = python_format::parse(found.format, number);
    if (!format) {
      return fail(errc::unsupported, "cannot fill in ", quote(found.whole), ": after the name may ",
                  "come !s, !r, !a or a format for ", number ? "a whole number" : "a string",
                  ", up to ", python_format::widest, " wide");
    }
    script_.placeholders.push_back({std::exchange(script_.tail, {}), value, std::move(*format)});
    return found.whole.size();
  }

  bool python_;
  bool dollar_seen_ = false;
  scanned_script script_;
};

}  // namespace roster::detail
