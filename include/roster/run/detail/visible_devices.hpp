#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <string_view>

#include <roster/detail/text.hpp>

namespace roster::detail {

/// How many of `present` devices a value of `CUDA_VISIBLE_DEVICES`, or of ROCm's equivalent,
/// leaves. An entry that names no device ends the list, and a repeated one empties it.
inline std::int32_t visible_devices(std::string_view list, std::int32_t present) {
  const std::string_view kind = trim(list).substr(0, 4);
  const bool by_id = kind == "GPU-" || kind == "MIG-";
  std::set<std::string_view> ids;
  std::set<std::int32_t> numbers;
  while (!list.empty()) {
    std::string_view entry = trim(take_field(list, ","));
    if (by_id) {
      if (!starts_with(entry, kind)) break;
      if (!ids.insert(entry).second) return 0;
      continue;
    }
    // CUDA reads as strtoul does, so `1gpu` is 1.
    consume(entry, "+");
    const auto number = parse_index(entry.substr(0, entry.find_first_not_of("0123456789")));
    if (!number || *number >= present) break;
    if (!numbers.insert(*number).second) return 0;
  }
  return std::min(static_cast<std::int32_t>(ids.size() + numbers.size()), present);
}

}  // namespace roster::detail
