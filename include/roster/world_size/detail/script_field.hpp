#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <roster/world_size/detail/python_format.hpp>

namespace roster::detail {

inline constexpr std::array<std::string_view, 4> placeholder_names{"rank_arg", "world_size_arg",
                                                                   "host_arg", "nic_arg"};

inline bool stands_for_number(std::string_view name) {
  return name == "rank_arg" || name == "world_size_arg";
}

/// What those names stand for.
struct field_values {
  std::size_t rank;
  std::size_t world_size;
  std::string_view host;
  std::string_view nic;
};

/// A pair of braces and what they hold.
struct script_field {
  std::string_view whole;
  std::string_view name;
  std::string_view format;  // All that follows the name.
};

/// The field that `text` begins with, if it does.
inline std::optional<script_field> field_at(std::string_view text) {
  constexpr std::size_t longest = 100;
  if (!starts_with(text, "{")) return std::nullopt;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size() && at < longest; ++at) {
    if (text[at] == '{') ++depth;
    if (text[at] != '}' || --depth > 0) continue;
    const std::string_view inside = text.substr(1, at - 1);
    const std::string_view name = inside.substr(0, inside.find_first_of("!:.["));
    return script_field{text.substr(0, at + 1), name, inside.substr(name.size())};
  }
  return std::nullopt;
}

/// Fills in a field that holds no other.
inline std::optional<std::string> fill_plain_field(std::string_view name, std::string_view format,
                                                   const field_values& values) {
  if (stands_for_number(name)) {
    const auto parsed = python_format::parse(format, true);
    if (!parsed || parsed->floating()) return std::nullopt;
    return parsed->apply(name == "rank_arg" ? values.rank : values.world_size);
  }
  if (name != "host_arg" && name != "nic_arg") return std::nullopt;
  std::string_view text = name == "host_arg" ? values.host : values.nic;
  while (contains(format, "]") && consume(format, "[")) {
    const auto index = parse_unsigned(take_field(format, "]"), INT32_MAX);
    if (!index || *index >= text.size()) return std::nullopt;
    text = text.substr(*index, 1);
  }
  const auto parsed = python_format::parse(format, false);
  if (!parsed) return std::nullopt;
  return parsed->apply(text);
}

/// A field's format, with the fields in it filled in.
inline std::optional<std::string> filled_format(const script_field& field,
                                                const field_values& values) {
  // Only after the colon may there be further fields.
  std::string format{field.format.substr(0, field.format.find(':'))};
  for (std::string_view rest = field.format.substr(format.size()); !rest.empty();) {
    const auto inner = field_at(rest);
    const auto text = inner ? fill_plain_field(inner->name, inner->format, values)
                            : std::string{rest.substr(0, 1)};
    if (!text) return std::nullopt;
    format += *text;
    rest.remove_prefix(inner ? inner->whole.size() : 1);
  }
  return format;
}

/// As Python fills it in; nothing for a float's format, or if Python or `python_format` refuses it
/// with these values.
inline std::optional<std::string> fill_field(const script_field& field,
                                             const field_values& values) {
  const auto format = filled_format(field, values);
  return format ? fill_plain_field(field.name, *format, values) : std::nullopt;
}

}  // namespace roster::detail
