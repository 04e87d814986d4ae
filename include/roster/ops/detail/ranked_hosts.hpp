#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include <roster/ops/detail/machine_match.hpp>
#include <roster/resolution.hpp>

namespace roster::detail {

/// The tasks that have ranks, host by host, in order of each host's first rank.
inline std::vector<std::vector<task_id>> ranked_hosts(const cluster_spec& spec) {
  std::vector<std::vector<task_id>> hosts;
  std::map<std::string, std::size_t> places;
  for (const job* tasks : ranked_jobs(spec)) {
    for (const task each : *tasks) {
      const auto [place, is_new] = places.emplace(canonical_host(each.address), hosts.size());
      if (is_new) hosts.emplace_back();
      hosts[place->second].push_back({tasks->name(), each.index});
    }
  }
  return hosts;
}

}  // namespace roster::detail
