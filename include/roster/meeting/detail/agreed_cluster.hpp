#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/checked_jobs.hpp>
#include <roster/detail/renumber.hpp>
#include <roster/detail/size_check.hpp>
#include <roster/fingerprint.hpp>
#include <roster/meeting/detail/state/entries.hpp>

// From an agreed list back to a resolution.
namespace roster::detail::protocol {

/// Gives an entry's tasks the ports that the source lists. Tasks past those, and any that would
/// have a port twice, get the next that no task of the host has.
class task_ports {
 public:
  explicit task_ports(const std::vector<entry>& all) {
    for (const entry& each : all) {
      if (each.task_count() > 1) several_.insert(host_part_of(each));
    }
    for (const entry& each : all) {
      if (several_.count(host_part_of(each)) == 0) continue;
      taken_.emplace(host_part_of(each), port_of(each.address));
      for (const std::uint16_t port : each.more_ports) taken_.emplace(host_part_of(each), port);
    }
  }

  result<void> add_tasks(job& tasks, const entry& line) {
    tasks.add(line.address);
    const std::string_view host = host_part_of(line);
    std::uint32_t port = port_of(line.address);
    std::set<std::uint32_t> own{port};
    for (std::size_t i = 0; i + 1 < line.task_count(); ++i) {
      const bool is_listed = i < line.more_ports.size() && own.count(line.more_ports[i]) == 0;
      if (is_listed) port = line.more_ports[i];
      while (!is_listed && !taken_.emplace(host, ++port).second) {
      }
      if (port > 65535) {
        return invalid(line.task_count(), " tasks on ", line.address,
                       " would need ports above 65535");
      }
      own.insert(port);
      tasks.add(cat(host, ":", port));
    }
    return {};
  }

 private:
  static std::string_view host_part_of(const entry& line) {
    return std::string_view{line.address}.substr(0, line.address.rfind(':'));
  }

  std::set<std::string_view> several_;
  std::set<std::pair<std::string_view, std::uint32_t>> taken_;
};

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

/// The cluster of an agreed list. Its candidates for this process are the tasks at `own`.
inline result<resolution> cluster_of(const proposal& list, const positions& own) {
  const std::vector<entry>& items = list.entries->items;
  task_ports ports{items};
  std::vector<job> jobs;
  std::vector<member> members;
  std::vector<task_id> own_tasks;
  std::size_t total = 0;
  std::size_t next = 0;
  for (const std::string& name : list.facts.jobs) {
    job& tasks = jobs.emplace_back(name);
    for (; next < items.size() && items[next].job == name; ++next) {
      const entry& line = items[next];
      total += line.task_count();
      if (total > limits::tasks) return too_many_tasks();
      const std::size_t first = tasks.size();
      if (auto added = ports.add_tasks(tasks, line); !added) return added.error();
      const bool described = !line.name.empty() || !line.zone.empty() || !line.topology.empty();
      const bool is_own = std::count(own.begin(), own.end(), next) != 0;
      for (std::size_t i = first; i < tasks.size(); ++i) {
        const auto index = static_cast<std::int32_t>(i);
        if (described) members.push_back({{name, index}, line.name, line.zone, line.topology});
        if (is_own) own_tasks.push_back({name, index});
      }
    }
  }
  if (next != items.size()) return fail(errc::bad_reply, "the leader's list is out of order");
  auto found = resolution_of(std::move(jobs));
  if (!found) return found;
  apply_facts(*found, list.facts);
  found->set_members(std::move(members));
  found->set_self_candidates(std::move(own_tasks));
  return found;
}

/// A unique id for a meeting.
inline std::string id_of(const proposal& list) {
  hash digest;
  digest.add_number(list.id.number);
  digest.add_number(list.id.leader);
  return hexadecimal(digest.value());
}

}  // namespace roster::detail::protocol
