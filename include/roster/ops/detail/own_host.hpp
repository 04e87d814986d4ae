#pragma once

#include <cstdint>
#include <string>

#include <roster/ops/detail/machine_match.hpp>
#include <roster/resolution.hpp>

namespace roster::detail {

/// How many tasks on this process's host have a rank below `end`. The process must have a rank.
inline std::int32_t ranks_on_own_host(const resolution& found, std::int32_t end) {
  const task_id& self = found.self_candidates().front();
  const std::string host = canonical_host(*found.spec().task_address(self.job, self.index));
  std::int32_t rank = found.slice() ? found.slice()->first_rank : 0;
  std::int32_t count = 0;
  for (const job* tasks : ranked_jobs(found.spec())) {
    for (const task each : *tasks) {
      if (rank++ == end) return count;
      if (canonical_host(each.address) == host) ++count;
    }
  }
  return count;
}

}  // namespace roster::detail
