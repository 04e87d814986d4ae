#pragma once

#include <cstdint>
#include <string>

#include <roster/cluster_spec.hpp>
#include <roster/detail/hash.hpp>

namespace roster {
namespace detail {

inline std::string hexadecimal(std::uint64_t number) {
  std::string digits;
  for (int shift = 60; shift >= 0; shift -= 4) digits += "0123456789abcdef"[number >> shift & 0xfU];
  return digits;
}

}  // namespace detail

/// Sixteen hexadecimal digits that are the same for equal specs, on every platform and in every
/// release. It catches accidents, not forgery.
///
/// It is the 64-bit FNV-1a hash of each job in order: its name, its number of tasks, and then each
/// task's index and address. A number is written as 8 bytes, least significant first. A text is
/// written as its length and then its bytes.
inline std::string fingerprint(const cluster_spec& spec) {
  detail::hash digest;
  for (const job& each : spec) {
    digest.add_text(each.name());
    digest.add_number(each.size());
    for (const task listed : each) {
      digest.add_number(static_cast<std::uint64_t>(listed.index));
      digest.add_text(listed.address);
    }
  }
  return detail::hexadecimal(digest.value());
}

}  // namespace roster
