#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <roster/ops/detail/machine_match.hpp>
#include <roster/resolution.hpp>

namespace roster {

/// `found` with only the first task of each host in each job, for a launcher such as torchrun that
/// runs once on each host and starts that host's processes itself.
inline result<resolution> with_one_task_per_host(resolution found) {
  std::map<task_id, task_id> seats;  // Where each task's host now stands.
  std::vector<member> members;
  std::vector<job_size> sizes = found.expected_sizes();
  std::vector<job> jobs;
  for (const job& old : found.spec()) {
    job& tasks = jobs.emplace_back(old.name());
    std::map<std::string, std::int32_t> hosts;
    std::int32_t dropped = 0;
    for (const task each : old) {
      const task_id id{old.name(), each.index};
      const auto [host, is_new] =
          hosts.emplace(detail::canonical_host(each.address), each.index - dropped);
      seats[id] = {old.name(), host->second};
      if (!is_new) {
        ++dropped;
        continue;
      }
      tasks.add(host->second, each.address);
      if (const member* known = found.find_member(id))
        members.emplace_back(*known).task = seats[id];
    }
    for (job_size& each : sizes) {
      if (each.job == old.name()) each.size -= std::min(each.size, old.size() - tasks.size());
    }
  }
  auto spec = cluster_spec::make(std::move(jobs));
  if (!spec) return spec.error();
  if (spec->num_tasks() == found.spec().num_tasks()) return found;
  if (found.slice()) {
    return detail::fail(errc::unsupported, found.origin(),
                        " is one slice of a larger job, whose other hosts are unknown");
  }

  std::vector<task_id> candidates;
  for (const task_id& id : found.self_candidates()) {
    const task_id& seat = seats.try_emplace(id, id).first->second;
    if (std::find(candidates.begin(), candidates.end(), seat) == candidates.end()) {
      candidates.push_back(seat);
    }
  }
  found.set_spec(std::move(*spec));
  found.set_self_candidates(std::move(candidates));
  found.set_members(std::move(members));
  found.set_expected_sizes(std::move(sizes));
  // The source's launcher counted the old tasks, so it must be checked again against the new ones.
  found.set_rank_variable({});
  return found;
}

}  // namespace roster
