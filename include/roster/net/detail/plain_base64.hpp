#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// OpenSSL has these too, but the JSON tier does without OpenSSL.
namespace roster::detail {

inline constexpr std::string_view base64_alphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

inline std::string encode_base64(std::string_view bytes) {
  std::string text;
  std::size_t bits = 0;
  unsigned held = 0;
  for (const char c : bytes) {
    bits = (bits << 8U | static_cast<unsigned char>(c)) & 0xffffU;
    for (held += 8; held >= 6; held -= 6) text += base64_alphabet[bits >> (held - 6) & 0x3fU];
  }
  if (held > 0) text += base64_alphabet[bits << (6 - held) & 0x3fU];
  while (text.size() % 4 != 0) text += '=';
  return text;
}

inline std::optional<std::string> decode_base64(std::string_view text) {
  std::string bytes;
  std::size_t bits = 0;
  unsigned held = 0;
  for (const char c : text.substr(0, text.find_last_not_of('=') + 1)) {
    const std::size_t value = base64_alphabet.find(c);
    if (value == std::string_view::npos) return std::nullopt;
    bits = (bits << 6U | value) & 0xffffU;
    held += 6;
    if (held < 8) continue;
    held -= 8;
    bytes += static_cast<char>(bits >> held & 0xffU);
  }
  return bytes;
}

}  // namespace roster::detail
