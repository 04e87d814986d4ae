#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <roster/detail/checked_jobs.hpp>
#include <roster/detail/renumber.hpp>
#include <roster/detail/size_check.hpp>
#include <roster/meeting/detail/proposal.hpp>

namespace roster::detail::protocol {

/// The tasks of a seat: on the ports that the source lists, and on rising ones past those.
inline result<void> add_tasks(job& tasks, const seat& taken) {
  auto where = parse_address(taken.listed.address);
  if (!where) return where.error();
  tasks.add(taken.listed.address);
  const auto& listed_ports = taken.listed.more_ports;
  for (std::size_t i = 0; i + 1 < taken.processes; ++i) {
    if (i >= listed_ports.size() && where->port == 65535) {
      return invalid(taken.processes, " tasks on ", taken.listed.address,
                     " would need ports above 65535");
    }
    where->port =
        i < listed_ports.size() ? listed_ports[i] : static_cast<std::uint16_t>(where->port + 1);
    tasks.add(to_string(*where));
  }
  return {};
}

inline void apply_facts(resolution& found, const listing_facts& facts) {
  found.set_origin(facts.origin);
  found.set_rank_variable(facts.rank_variable);
  found.set_rpc_layer(facts.rpc_layer);
  found.set_rpc_layer_stated(facts.rpc_layer_stated);
  found.set_coordinator_port(facts.coordinator_port);
  found.set_tasks_per_node(facts.tasks_per_node);
  if (facts.slice_world_size != 0) {
    found.set_slice({facts.slice_first_rank, facts.slice_world_size, facts.slice_coordinator});
  }
}

/// The cluster of an agreed list. Its candidates for this process are the tasks of `self`.
inline result<resolution> cluster_of(const proposal& list, incarnation self) {
  std::vector<job> jobs;
  std::vector<member> members;
  std::vector<task_id> own;
  std::size_t total = 0;
  auto next = list.seats.begin();
  for (const std::string& name : list.facts.jobs) {
    job& tasks = jobs.emplace_back(name);
    for (; next != list.seats.end() && next->listed.job == name; ++next) {
      total += next->processes;
      if (total > limits::tasks) return too_many_tasks();
      const std::size_t first = tasks.size();
      if (auto added = add_tasks(tasks, *next); !added) return added.error();
      const place& at = next->listed;
      const bool described = !at.name.empty() || !at.zone.empty() || !at.topology.empty();
      for (std::size_t i = first; i < tasks.size(); ++i) {
        const auto index = static_cast<std::int32_t>(i);
        if (described) members.push_back({{name, index}, at.name, at.zone, at.topology});
        if (next->holder == self) own.push_back({name, index});
      }
    }
  }
  if (next != list.seats.end()) return fail(errc::bad_reply, "the leader's list is out of order");
  auto found = resolution_of(std::move(jobs));
  if (!found) return found;
  apply_facts(*found, list.facts);
  found->set_members(std::move(members));
  found->set_self_candidates(std::move(own));
  return found;
}

/// A unique id for a meeting. The round's number is not enough, since it can repeat.
inline std::string id_of(const proposal& list) {
  hash digest;
  digest.add_number(list.round);
  for (const seat& each : list.seats) digest.add_number(each.holder);
  return hexadecimal(digest.value());
}

}  // namespace roster::detail::protocol
