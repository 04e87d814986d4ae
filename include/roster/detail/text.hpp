#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

// ASCII only: the <cctype> functions depend on the locale.
namespace roster::detail {

inline constexpr std::string_view spaces = " \t\r\n\f\v";

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

constexpr bool is_alphanumeric(char c) {
  return is_digit(c) || is_letter(c);
}

constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

constexpr bool is_control(char c) {
  return static_cast<unsigned char>(c) < 0x20 || c == 0x7f;
}

constexpr char to_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

inline std::string to_lower(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) c = to_lower(c);
  return lower;
}

/// The value of a hexadecimal digit, or 16 for any other character.
constexpr unsigned digit_value(char c) {
  if (is_digit(c)) return static_cast<unsigned>(c - '0');
  const char lower = to_lower(c);
  return lower >= 'a' && lower <= 'f' ? static_cast<unsigned>(lower - 'a' + 10) : 16;
}

constexpr bool starts_with(std::string_view text, std::string_view prefix) {
  return text.size() >= prefix.size() && std::string_view{text.data(), prefix.size()} == prefix;
}

constexpr bool ends_with(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

constexpr bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  bool found = false;
  for (const std::string_view part : parts) found = found || contains(text, part);
  return found;
}

/// Whether every character is a letter, a digit or one of `others`.
constexpr bool made_of(std::string_view text, std::string_view others) {
  for (const char c : text) {
    if (!is_alphanumeric(c) && others.find(c) == std::string_view::npos) return false;
  }
  return true;
}

/// Removes `prefix` from `text` if it is there.
constexpr bool consume(std::string_view& text, std::string_view prefix) {
  if (!starts_with(text, prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Returns what precedes the first of `separators`, and leaves in `text` what follows it.
constexpr std::string_view take_field(std::string_view& text, std::string_view separators) {
  const std::size_t end = text.find_first_of(separators);
  const std::string_view field{text.data(), end == std::string_view::npos ? text.size() : end};
  text.remove_prefix(field.size() + (end == std::string_view::npos ? 0 : 1));
  return field;
}

/// As `take_field`, but passes over empty fields: the result is empty only at the end.
constexpr std::string_view take_word(std::string_view& text, std::string_view separators = spaces) {
  std::string_view word;
  while (word.empty() && !text.empty()) word = take_field(text, separators);
  return word;
}

/// The line, counted from 1, that the byte at `offset` is on.
constexpr std::size_t line_at(std::string_view text, std::size_t offset) {
  std::size_t line = 1;
  for (const char c : text.substr(0, offset)) line += c == '\n' ? 1U : 0U;
  return line;
}

/// What follows the last slash.
constexpr std::string_view last_segment(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

/// Digits alone, worth at most `most`.
constexpr std::optional<std::uint32_t> parse_unsigned(std::string_view text, std::uint32_t most,
                                                      unsigned base = 10) {
  if (text.empty()) return std::nullopt;
  std::uint64_t value = 0;
  for (const char c : text) {
    value = value * base + digit_value(c);
    if (digit_value(c) >= base || value > most) return std::nullopt;
  }
  return static_cast<std::uint32_t>(value);
}

/// A task index or a count: decimal, from 0 to 2^31 - 1.
constexpr std::optional<std::int32_t> parse_index(std::string_view text) {
  const auto value = parse_unsigned(text, INT32_MAX);
  if (!value) return std::nullopt;
  return static_cast<std::int32_t>(*value);
}

}  // namespace roster::detail
