#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace roster::detail {

/// Eight bytes as a number. Unlike memcpy this is constexpr, and compilers make one load of it.
constexpr std::uint64_t load_word(const char* at) {
  const auto byte = [at](unsigned i) {
    return std::uint64_t{static_cast<unsigned char>(at[i])} << 8 * i;
  };
  return byte(0) | byte(1) | byte(2) | byte(3) | byte(4) | byte(5) | byte(6) | byte(7);
}

constexpr bool is_ascii(std::string_view text) {
  constexpr std::uint64_t high_bits = 0x8080808080808080;
  if (text.size() < 8) {
    unsigned seen = 0;
    for (const char c : text) seen |= static_cast<unsigned char>(c);
    return seen < 0x80;
  }
  for (std::size_t at = 0; at < text.size() - 8; at += 8) {
    if ((load_word(text.data() + at) & high_bits) != 0) return false;
  }
  return (load_word(text.data() + text.size() - 8) & high_bits) == 0;
}

constexpr bool is_scalar_value(std::uint32_t point) {
  return point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
}

/// Whether protobuf would accept `text` in a string field.
constexpr bool is_utf8(std::string_view text) {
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

/// The code point that a UTF-16 pair stands for, or a surrogate if the two do not form a pair.
constexpr std::uint32_t join_surrogates(std::uint32_t high, std::uint32_t low) {
  if (high >> 10U != 0x36 || low >> 10U != 0x37) return 0xd800;
  return 0x10000 + ((high & 0x3ffU) << 10U | (low & 0x3ffU));
}

}  // namespace roster::detail
