#pragma once

#include <cstdint>

#include <roster/ops/detail/own_host.hpp>
#include <roster/resolution.hpp>

namespace roster {

/// This process's place among the ranked tasks on its host, as in `LOCAL_RANK`: usually the number
/// of the GPU to take. It fails where `rank()` does; see `find_self`.
inline result<std::int32_t> local_rank(const resolution& found) {
  return found.rank().transform(
      [&found](std::int32_t rank) { return detail::ranks_on_own_host(found, rank); });
}

/// The number of ranked tasks on this process's host, as in `LOCAL_WORLD_SIZE`.
inline result<std::int32_t> local_world_size(const resolution& found) {
  return found.rank().transform(
      [&found](std::int32_t) { return detail::ranks_on_own_host(found, INT32_MAX); });
}

}  // namespace roster
