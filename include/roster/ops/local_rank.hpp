#pragma once

#include <cstdint>
#include <string>

#include <roster/ops/detail/machine_match.hpp>
#include <roster/resolution.hpp>

namespace roster {
namespace detail {

/// How many tasks on this process's host have a rank below `end`. The process must have a rank.
inline std::int32_t ranks_on_own_host(const resolution& found, std::int32_t end) {
  const task_id& self = found.self_candidates().front();
  const std::string host = host_of(*found.spec().task_address(self.job, self.index));
  std::int32_t rank = found.slice() ? found.slice()->first_rank : 0;
  std::int32_t count = 0;
  for (const job* tasks : ranked_jobs(found.spec())) {
    for (const task each : *tasks) {
      if (rank++ == end) return count;
      if (host_of(each.address) == host) ++count;
    }
  }
  return count;
}

}  // namespace detail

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
