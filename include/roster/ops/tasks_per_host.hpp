#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <roster/detail/renumber.hpp>
#include <roster/detail/size_check.hpp>
#include <roster/resolution.hpp>

namespace roster {

/// `found` with each task turned into `count` tasks on rising ports. Where the source knew this
/// process's host, all of that host's tasks become candidates for `find_self` to choose from.
inline result<resolution> with_tasks_per_host(resolution found, std::int32_t count) {
  if (count < 1 || count > 65535) return detail::invalid("tasks per host must be from 1 to 65535");
  if (count == 1) return found;
  const auto factor = static_cast<std::size_t>(count);
  const std::size_t hosts = found.slice() ? static_cast<std::size_t>(found.slice()->world_size)
                                          : found.spec().num_tasks();
  if (hosts > limits::tasks / factor) return detail::too_many_tasks();
  for (const job& tasks : found.spec()) {
    for (const task each : tasks) {
      if (each.index < INT32_MAX / count) continue;
      return detail::invalid(count, " tasks on ", each.address,
                             " would need an index that is too high");
    }
  }
  const auto seat_of = [count](const task_id& id) { return task_id{id.job, id.index * count}; };
  return detail::renumber(std::move(found), seat_of, count);
}

}  // namespace roster
