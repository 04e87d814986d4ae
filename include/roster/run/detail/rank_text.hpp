#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <roster/detail/message.hpp>

namespace roster::detail {

/// Such as `0-3,8`, of rising ranks. Those that do not fit in about `width` are only counted.
inline std::string rank_ranges(const std::vector<std::int32_t>& ranks,
                               std::size_t width = std::string::npos) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    if (text.size() >= width) return cat(text, " and ", ranks.size() - first, " more");
    while (last + 1 < ranks.size() && ranks[last + 1] - 1 == ranks[last]) ++last;
    text += cat(first == 0 ? "" : ",", ranks[first], last > first ? cat("-", ranks[last]) : "");
  }
  return text;
}

/// Such as `rank 2` or `ranks 0-1,3`, short enough for a report.
inline std::string ranks_in_words(const std::vector<std::int32_t>& ranks) {
  return cat(ranks.size() == 1 ? "rank " : "ranks ", rank_ranges(ranks, 24));
}

}  // namespace roster::detail
