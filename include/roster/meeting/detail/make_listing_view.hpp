#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/limits.hpp>
#include <roster/meeting/detail/state/config.hpp>
#include <roster/meeting/detail/state/listing_view.hpp>
#include <roster/ops/detail/machine_match.hpp>

// From a resolution to what a meeting needs of it.
namespace roster::detail::protocol {

inline result<void> check_can_be_called(const std::vector<entry>& entries) {
  std::vector<std::pair<std::string, std::uint16_t>> all;
  const entry* loopback = nullptr;
  const entry* remote = nullptr;
  for (const entry& each : entries) {
    auto where = parse_address(each.address);
    if (!where) return where.error();
    (is_loopback(where->host) ? loopback : remote) = &each;
    all.emplace_back(std::move(where->host), where->port);
  }
  if (loopback != nullptr && remote != nullptr) {
    return invalid(remote->address, " cannot reach the loopback address ", loopback->address)
        .with_hint("list an address that the other hosts can reach");
  }
  compact_sort(all, std::less<>{});
  if (const auto twice = std::adjacent_find(all.begin(), all.end()); twice != all.end()) {
    return invalid(to_string(address{twice->first, twice->second}), " is listed twice")
        .with_hint("give each task a port of its own");
  }
  constexpr std::size_t most = limits::members_per_host;
  for (std::size_t i = most; i < all.size(); ++i) {
    if (all[i].first != all[i - most].first) continue;
    return fail(errc::limit_exceeded, all[i].first, " has over ", most, " members");
  }
  return {};
}

/// An entry for each task or, with `by_host`, for each host in each job.
inline listing_view entries_of(const resolution& found, bool by_host) {
  listing_view made;
  std::vector<entry> entries;
  for (const job* tasks : jobs_by_rank(found.spec())) {
    std::map<std::string, std::size_t> hosts;
    for (const task each : *tasks) {
      std::string host = dialled_host(each.address);
      if (by_host) {
        const auto [known, is_new] = hosts.emplace(host, entries.size());
        if (!is_new) {
          entries[known->second].more_ports.push_back(port_of(each.address));
          continue;
        }
      }
      made.indices.push_back(each.index);
      made.hosts.push_back(std::move(host));
      entry& added = entries.emplace_back(entry{tasks->name(), std::string{each.address}});
      if (const member* known = found.find_member({added.job, each.index})) {
        added.name = known->name;
        added.zone = known->zone;
        added.topology = known->topology;
      }
    }
  }
  made.entries = share_entries(std::move(entries));
  return made;
}

/// Counts the members that the source says a job lacks: those in its gaps, and those needed to
/// reach its size.
inline std::size_t complete_size(const resolution& found, const job& tasks, std::size_t entries) {
  std::size_t size = 0;
  for (const task each : tasks) size = static_cast<std::size_t>(each.index) + 1;
  if (found.expected_sizes().empty() && &tasks == &*found.spec().begin()) {
    size += count_starting(found.pending());
  }
  size = found.expected_size(tasks.name()).value_or(size);
  // Where a host's tasks make one entry, those that are listed already count once.
  return size - std::min(size, tasks.size() - entries);
}

inline result<std::vector<bound>> bounds_of(const resolution& found,
                                            const std::vector<entry>& entries, const config& own) {
  std::vector<bound> bounds;
  const std::size_t factor = own.by_host ? 1 : found.tasks_per_node();
  for (const quorum& each : own.quorums) {
    if (each.basis == quorum::kind::range) {
      bounds.push_back({each.job, each.min * factor, each.max * factor});
    } else if (!each.job.empty() && found.spec().find(each.job) == nullptr) {
      if (each.basis == quorum::kind::all) bounds.push_back({each.job, 1, 1});
    }
  }
  for (const job& tasks : found.spec()) {
    const auto covers = [&tasks](const auto& b) { return b.job.empty() || b.job == tasks.name(); };
    if (std::any_of(bounds.begin(), bounds.end(), covers)) continue;
    const auto is_its = [&tasks](const entry& each) { return each.job == tasks.name(); };
    const auto listed =
        static_cast<std::size_t>(std::count_if(entries.begin(), entries.end(), is_its));
    const auto takes_any = [&](const quorum& q) {
      return q.basis == quorum::kind::any && covers(q);
    };
    if (std::any_of(own.quorums.begin(), own.quorums.end(), takes_any)) {
      bounds.push_back({tasks.name(), listed, listed});
    } else if (found.open_ended() && !found.expected_size(tasks.name())) {
      return size_is_unknown(found.origin());
    } else {
      const std::size_t size = complete_size(found, tasks, listed);
      bounds.push_back({tasks.name(), size, size});
    }
  }
  if (own.quorums.empty() && bounds.empty() && found.open_ended())
    return size_is_unknown(found.origin());
  return bounds;
}

inline listing_facts facts_of(const resolution& found) {
  listing_facts facts;
  facts.fingerprint = found.fingerprint();
  for (const job* each : jobs_by_rank(found.spec())) facts.jobs.push_back(each->name());
  facts.origin = found.origin();
  facts.rank_variable = found.rank_variable();
  facts.rpc_layer = found.rpc_layer();
  facts.rpc_layer_stated = found.rpc_layer_stated();
  facts.coordinator_port = found.coordinator_port();
  facts.tasks_per_node = found.tasks_per_node();
  if (const auto& part = found.slice()) {
    facts.slice_first_rank = part->first_rank;
    facts.slice_world_size = part->world_size;
    facts.slice_coordinator = part->coordinator;
  }
  return facts;
}

inline std::size_t count_hosts(const listing_view& listed) {
  return std::set<std::string_view>{listed.hosts.begin(), listed.hosts.end()}.size();
}

inline std::vector<pending_group> group_pending(const std::vector<pending_member>& pending) {
  std::map<std::string, member_group> by_state;
  for (const pending_member& each : pending) {
    by_state[each.state].add([&each] { return member_name{"", 0, "", each.name}; });
  }
  std::vector<pending_group> groups;
  groups.reserve(by_state.size());
  for (auto& [state, who] : by_state) groups.push_back({state, std::move(who)});
  return groups;
}

/// A host's members listen on one port each, from the meeting's own up.
inline result<void> check_port_is_free(std::string_view address_text, std::size_t members,
                                       std::uint16_t first_port) {
  const std::size_t port = port_of(address_text);
  if (first_port == 0 || port < first_port || port >= first_port + members) return {};
  return invalid("the task at ", address_text, " has a port on which the members meet")
      .with_hint("give the task another port, or give another ", option_name{"meet_options::port"});
}

inline result<void> check_ports_are_free(const listing_view& listed, const config& own) {
  std::map<std::string_view, std::size_t> members;
  for (const std::string& host : listed.hosts) members[host] = own.by_host ? 1 : members[host] + 1;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    auto free = check_port_is_free(listed.at(i).address, members[listed.hosts[i]], own.port);
    if (!free) return free;
  }
  return {};
}

inline result<void> check_can_meet(const resolution& found, const config& own) {
  if (found.sparse_view()) return fail(errc::unsupported, "the source does not list every task");
  if (found.slice() && !own.single_round) {
    return fail(errc::unsupported,
                "it is one slice of a larger job, whose other hosts are unknown");
  }
  if (const auto self = found.self(); self && found.spec().find(self->job) == nullptr) {
    return fail(errc::unsupported, "this process is ", to_string(*self),
                ", which the source does not list");
  }
  return {};
}

/// `likely` are the tasks that this member may be. They only speed the meeting up.
inline result<listing_view> make_listing_view(const resolution& found,
                                              const std::vector<task_id>& likely,
                                              const config& own) {
  const auto refuse = [&found](const error& why) {
    return why.within(cat("the members of ", found.origin(), " cannot meet"));
  };
  if (auto possible = check_can_meet(found, own); !possible) return refuse(possible.error());
  listing_view made = entries_of(found, own.by_host);
  if (made.size() > limits::meeting_members) {
    return refuse(fail(errc::limit_exceeded, "there are more than ", limits::meeting_members));
  }
  if (auto sound = check_can_be_called(made.entries->items); !sound) {
    // A cloud may list a new machine at an address before it has dropped the old one.
    return recoded(refuse(sound.error()), sound.error().code(), own.metered);
  }
  if (auto free = check_ports_are_free(made, own); !free) return refuse(free.error());
  auto bounds = bounds_of(found, made.entries->items, own);
  if (!bounds) return bounds.error();
  const auto is_zero = [](const bound& each) { return each.max == 0; };
  if (made.size() != 0 && std::all_of(bounds->begin(), bounds->end(), is_zero)) {
    return refuse(invalid(option_name{"wait_options::quorums"}, " leaves no member to start"));
  }
  made.facts = facts_of(found);
  made.facts.members = own.by_host ? count_hosts(made) : made.size();
  made.facts.bounds = std::move(*bounds);
  made.pending = group_pending(found.pending());
  made.exclusion = found.exclusion();
  made.self = found.self();
  for (std::size_t i = 0; i < made.size(); ++i) {
    const auto is_it = [&](const task_id& id) {
      return id.index == made.indices[i] && id.job == made.at(i).job;
    };
    if (std::any_of(likely.begin(), likely.end(), is_it)) made.likely.push_back(i);
  }
  return made;
}

}  // namespace roster::detail::protocol
