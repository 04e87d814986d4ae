#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <roster/detail/size_check.hpp>
#include <roster/detail/text.hpp>
#include <roster/detail/utf8.hpp>

namespace roster::detail {

constexpr bool has_utf16_mark(std::string_view bytes) {
  return starts_with(bytes, "\xff\xfe") || starts_with(bytes, "\xfe\xff");
}

inline result<std::string> from_utf16(std::string_view bytes) {
  const std::size_t high = bytes[0] == '\xff' ? 1 : 0;
  const auto unit = [&](std::size_t at) -> std::uint32_t {
    if (at + 1 >= bytes.size()) return 0xd800;
    return static_cast<std::uint32_t>(static_cast<unsigned char>(bytes[at + high]) << 8U |
                                      static_cast<unsigned char>(bytes[at + 1 - high]));
  };
  std::string text;
  for (std::size_t at = 2; at < bytes.size(); at += 2) {
    std::uint32_t point = unit(at);
    if (!is_scalar_value(point)) {
      point = join_surrogates(point, unit(at + 2));
      if (!is_scalar_value(point)) return invalid("broken UTF-16 at offset ", at);
      at += 2;
    }
    append_utf8(text, point);
  }
  return text;
}

/// Text as people save it (UTF-8, or UTF-16 with a BOM; any line ending) as UTF-8 with LF endings.
inline result<std::string> plain_text(std::string_view bytes) {
  if (auto fits = check_document_size(bytes.size()); !fits) return fits.error();
  consume(bytes, "\xef\xbb\xbf");
  result<std::string> text = has_utf16_mark(bytes) ? from_utf16(bytes) : std::string{bytes};
  if (!text) return text;

  std::size_t size = 0;
  char previous = '\n';
  for (const char c : *text) {
    if (c == '\0')
      return invalid("it holds a NUL byte").with_hint("save it as UTF-8, or as UTF-16 with a BOM");
    if (c != '\n' || previous != '\r') (*text)[size++] = c == '\r' ? '\n' : c;
    previous = c;
  }
  text->resize(size);
  return text;
}

}  // namespace roster::detail
