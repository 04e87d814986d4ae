#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace roster::detail {

/// 64-bit FNV-1a, fed so that the value depends on neither word size nor byte order.
class hash {
 public:
  constexpr void add_number(std::uint64_t number) {
    for (unsigned shift = 0; shift < 64; shift += 8) add_byte(number >> shift & 0xffU);
  }

  constexpr void add_text(std::string_view text) {
    add_number(text.size());
    for (const char c : text) add_byte(static_cast<unsigned char>(c));
  }

  constexpr std::uint64_t value() const { return value_; }

 private:
  constexpr void add_byte(std::uint64_t byte) { value_ = (value_ ^ byte) * 0x100000001b3U; }

  std::uint64_t value_ = 0xcbf29ce484222325U;
};

constexpr std::size_t hash_of(std::string_view text, std::uint64_t number) {
  hash digest;
  digest.add_text(text);
  digest.add_number(number);
  return static_cast<std::size_t>(digest.value());
}

}  // namespace roster::detail
