#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <roster/detail/size_check.hpp>
#include <roster/format/detail/listed_job.hpp>
#include <roster/resolution.hpp>

namespace roster {
namespace detail {

inline result<job> multiply(const job& hosts, std::int32_t count) {
  job tasks{hosts.name()};
  for (const task each : hosts) {
    auto where = parse_address(each.address);
    if (!where) return where.error();
    if (where->port + count > 65536 || each.index >= INT32_MAX / count) {
      return invalid(count, " tasks on ", each.address, " need too high a port or index");
    }
    for (std::int32_t i = 0; i < count; ++i, ++where->port) {
      tasks.add(each.index * count + i, to_string(*where));
    }
  }
  return tasks;
}

}  // namespace detail

/// `found` with each task turned into `count` tasks on rising ports. Where the source knew this
/// process's host, all of that host's tasks become candidates for `find_self` to choose from.
inline result<resolution> with_tasks_per_host(resolution found, std::int32_t count) {
  if (count < 1 || count > 65535) return detail::invalid("tasks per host must be from 1 to 65535");
  if (count == 1) return found;
  const auto factor = static_cast<std::size_t>(count);
  const std::size_t hosts = found.slice() ? static_cast<std::size_t>(found.slice()->world_size)
                                          : found.spec().num_tasks();
  if (hosts > limits::tasks / factor) return detail::check_counts(0, SIZE_MAX).error();

  std::vector<job> jobs;
  for (const job& each : found.spec()) {
    auto tasks = detail::multiply(each, count);
    if (!tasks) return tasks.error();
    jobs.push_back(std::move(*tasks));
  }
  auto spec = cluster_spec::make(std::move(jobs));
  if (!spec) return spec.error();

  std::vector<task_id> candidates;
  for (const task_id& id : found.self_candidates()) {
    if (spec->find(id.job) == nullptr) {
      candidates.push_back(id);
      continue;
    }
    for (std::int32_t i = 0; i < count; ++i) candidates.push_back({id.job, id.index * count + i});
  }
  std::vector<member> members;
  for (const member& host : found.members()) {
    for (std::int32_t i = 0; i < count; ++i) {
      members.push_back({{host.task.job, host.task.index * count + i}, host.name, host.zone});
    }
  }
  std::vector<job_size> sizes = found.expected_sizes();
  for (job_size& each : sizes) each.size *= factor;
  if (const auto part = found.slice()) {
    found.set_slice({part->first_rank * count, part->world_size * count, part->coordinator});
  }
  found.set_spec(std::move(*spec));
  found.set_self_candidates(std::move(candidates));
  found.set_members(std::move(members));
  found.set_expected_sizes(std::move(sizes));
  return found;
}

}  // namespace roster
