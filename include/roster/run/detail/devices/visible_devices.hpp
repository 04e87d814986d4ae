#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <roster/detail/message.hpp>
#include <roster/detail/text.hpp>

namespace roster::detail {

/// Whether a value of `CUDA_VISIBLE_DEVICES`, or of ROCm's equivalents, asks for a device. An empty
/// one, `-1` or Slurm's `NoDevFiles` says that none is wanted.
inline bool asks_for_device(std::string_view list) {
  const std::string text = to_lower(trim(list));
  return !text.empty() && (is_digit(text.front()) || text.front() == '+' ||
                           starts_with(text, "gpu-") || starts_with(text, "mig-"));
}

/// How many of `present` devices a value of `CUDA_VISIBLE_DEVICES` leaves to CUDA. An entry that
/// names no device ends the list, and a repeated one empties it.
inline std::int32_t visible_cuda_devices(std::string_view list, std::int32_t present) {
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

/// The place in `ids` of the one device that an entry names, by its number or the start of its id.
inline std::optional<std::size_t> find_rocm_device(const std::string& entry,
                                                   const std::vector<std::string>& ids) {
  if (const auto number = parse_unsigned(entry, INT32_MAX)) {
    return *number < ids.size() ? std::optional<std::size_t>{*number} : std::nullopt;
  }
  if (!starts_with(entry, "gpu-") || entry.size() == 4) return std::nullopt;
  std::optional<std::size_t> found;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (!starts_with(ids[i], entry)) continue;
    if (found) return std::nullopt;
    found = i;
  }
  return found;
}

/// The devices that `ROCR_VISIBLE_DEVICES` or `HIP_VISIBLE_DEVICES` leaves of `ids`, which are in
/// lower case, or empty where not known. Numbers and ids may be mixed. An entry that names no
/// device ends the list. So does a repeated one, which only HIP passes over.
inline std::vector<std::string> visible_rocm_devices(std::string_view list,
                                                     const std::vector<std::string>& ids,
                                                     bool skips_repeats) {
  const auto is_unknown = [](const std::string& id) { return id.empty(); };
  const bool trusts_ids = std::all_of(ids.begin(), ids.end(), is_unknown);
  std::vector<std::string> left;
  std::set<std::string> seen;
  while (!list.empty() && left.size() < ids.size()) {
    const std::string entry = to_lower(trim(take_field(list, ",")));
    const auto place = find_rocm_device(entry, ids);
    if (!place && !(trusts_ids && starts_with(entry, "gpu-"))) break;
    if (seen.insert(place ? cat(*place) : entry).second) {
      left.push_back(place ? ids[*place] : "");
    } else if (!skips_repeats) {
      break;
    }
  }
  return left;
}

}  // namespace roster::detail
