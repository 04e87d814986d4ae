#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace roster::detail {

constexpr bool is_ascii(std::string_view text) {
  unsigned char seen = 0;
  for (const char c : text) seen |= static_cast<unsigned char>(c);
  return seen < 0x80;
}

constexpr bool is_scalar_value(std::uint32_t point) {
  return point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
}

/// Whether protobuf would accept `text` in a string field.
constexpr bool is_utf8(std::string_view text) {
  if (is_ascii(text)) return true;
  for (std::size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    if (lead < 0x80) continue;
    const unsigned tail = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
    if (lead < 0xc2 || lead > 0xf4 || text.size() - at < tail) return false;
    std::uint32_t point = lead & (0x3fU >> tail);
    for (unsigned i = 0; i < tail; ++i) {
      const auto byte = static_cast<unsigned char>(text[at++]);
      if ((byte & 0xc0U) != 0x80) return false;
      point = point << 6U | (byte & 0x3fU);
    }
    const std::uint32_t least = tail == 3 ? 0x10000 : tail == 2 ? 0x800 : 0x80;
    if (point < least || !is_scalar_value(point)) return false;
  }
  return true;
}

template <class String>
void append_utf8(String& out, std::uint32_t point) {
  if (point < 0x80) {
    out += static_cast<char>(point);
    return;
  }
  unsigned tail = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  out += static_cast<char>((0xff80U >> tail | point >> 6 * tail) & 0xffU);
  while (tail-- > 0) out += static_cast<char>(0x80U | (point >> 6 * tail & 0x3fU));
}

/// The code point that a UTF-16 pair stands for, or a surrogate if the two are no pair.
constexpr std::uint32_t join_surrogates(std::uint32_t high, std::uint32_t low) {
  if (high >> 10U != 0x36 || low >> 10U != 0x37) return 0xd800;
  return 0x10000 + ((high & 0x3ffU) << 10U | (low & 0x3ffU));
}

}  // namespace roster::detail
