#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <roster/detail/text.hpp>
#include <roster/detail/utf8.hpp>

// The characters of XML, and the ways in which it writes them.
namespace roster::detail {

constexpr bool is_xml_character(std::uint32_t point) {
  if (point < 0x20) return point == '\t' || point == '\n' || point == '\r';
  return is_scalar_value(point) && point != 0xfffe && point != 0xffff;
}

/// Whether `text` is UTF-8 that a document may hold.
constexpr bool is_xml_text(std::string_view text) {
  for (const char c : text) {
    if (!is_xml_character(static_cast<unsigned char>(c))) return false;
  }
  if (is_ascii(text)) return true;
  return is_utf8(text) && !contains(text, "\xef\xbf\xbe") && !contains(text, "\xef\xbf\xbf");
}

/// The character that `&name;` stands for.
constexpr std::optional<std::uint32_t> xml_reference(std::string_view name) {
  if (name == "lt") return '<';
  if (name == "gt") return '>';
  if (name == "amp") return '&';
  if (name == "quot") return '"';
  if (name == "apos") return '\'';
  if (!consume(name, "#")) return std::nullopt;
  const unsigned base = consume(name, "x") ? 16 : 10;
  const auto point = parse_unsigned(name, 0x10ffff, base);
  return point && is_xml_character(*point) ? point : std::nullopt;
}

/// Appends text that holds no references, with each line's end as a line feed.
inline void append_xml_literal(std::string& out, std::string_view text) {
  for (auto end = text.find('\r'); end != std::string_view::npos; end = text.find('\r')) {
    out.append(text.substr(0, end)).append("\n");
    text.remove_prefix(end + 1);
    consume(text, "\n");
  }
  out += text;
}

/// Appends text with its references resolved. False if one is malformed or unknown.
inline bool append_xml_text(std::string& out, std::string_view text) {
  for (auto start = text.find('&'); start != std::string_view::npos; start = text.find('&')) {
    append_xml_literal(out, text.substr(0, start));
    const std::size_t end = text.find(';', start);
    if (end == std::string_view::npos) return false;
    const auto point = xml_reference(text.substr(start + 1, end - start - 1));
    if (!point) return false;
    append_utf8(out, *point);
    text.remove_prefix(end + 1);
  }
  append_xml_literal(out, text);
  return true;
}

}  // namespace roster::detail
