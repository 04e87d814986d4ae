#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/resolution.hpp>

namespace roster {

/// `found` with the job `from`, if it has one, named `to`: `master` to `chief`, for instance.
inline result<resolution> rename_job(resolution found, std::string_view from, std::string_view to) {
  // Copies, since the names may be views into `found`.
  const auto rename = [from = std::string{from}, to = std::string{to}](std::string& name) {
    if (name == from) name = to;
  };
  std::vector<job> jobs;
  for (const job& each : found.spec()) {
    jobs.emplace_back(each.name() == from ? to : each.name(), each);
  }
  auto spec = cluster_spec::make(std::move(jobs));
  if (!spec) return spec.error();
  found.set_spec(std::move(*spec));

  auto candidates = found.self_candidates();
  for (task_id& id : candidates) rename(id.job);
  found.set_self_candidates(std::move(candidates));
  auto members = found.members();
  for (member& each : members) rename(each.task.job);
  found.set_members(std::move(members));
  auto sizes = found.expected_sizes();
  for (job_size& each : sizes) rename(each.job);
  found.set_expected_sizes(std::move(sizes));
  return found;
}

}  // namespace roster
