#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <roster/address.hpp>
#include <roster/detail/rank.hpp>

// Lists of hosts for other launchers.
namespace roster {

namespace detail {

/// A host, and how many tasks it has.
struct host_slots {
  std::string host;            ///< Without a port, and an IPv6 address without brackets.
  std::size_t slot_count = 0;  ///< Its number of tasks.
  bool adjacent = true;        ///< Whether no other host's task comes between two of them.
};

/// Each host once, in order of its first task: by flat rank, then those of `evaluator` and `ps`.
inline std::vector<host_slots> hosts_of(const cluster_spec& spec) {
  std::vector<host_slots> hosts;
  std::map<std::string, std::size_t> places;
  std::size_t previous = 0;
  for (const job* tasks : jobs_by_rank(spec)) {
    for (const task each : *tasks) {
      const auto where = parse_address(each.address, 1);
      std::string host = where ? where->host : std::string{each.address};
      const auto [place, is_new] = places.emplace(to_lower(host), hosts.size());
      if (is_new) hosts.push_back({std::move(host)});
      ++hosts[place->second].slot_count;
      if (!is_new && place->second != previous) hosts[place->second].adjacent = false;
      previous = place->second;
    }
  }
  return hosts;
}

}  // namespace detail

/// `HOST slots=N`, a line for each host, as Open MPI and DeepSpeed read it.
inline std::string encode_hostfile(const cluster_spec& spec) {
  std::string out;
  for (const detail::host_slots& each : detail::hosts_of(spec)) {
    out += detail::cat(each.host, " slots=", each.slot_count, "\n");
  }
  return out;
}

/// Each host once, a line each, without a port.
inline std::string encode_hostnames(const cluster_spec& spec) {
  std::string out;
  for (const detail::host_slots& each : detail::hosts_of(spec)) (out += each.host) += '\n';
  return out;
}

}  // namespace roster
