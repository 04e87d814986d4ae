#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <roster/address.hpp>
#include <roster/job.hpp>
#include <roster/meeting/detail/state/start_condition.hpp>

// Who has come to a leader, and who is missing and why.
namespace roster::detail::protocol {

/// The ports of a host that supply no member for any entry, with the most informative first.
inline std::vector<const peer*> unused_ports(const host& at, const turnout& come) {
  std::vector<const peer*> ports;
  for (const peer& each : at.peers) {
    const auto is_its = [&](std::size_t i) { return come.holders[i] == &each; };
    if (std::none_of(at.entries.begin(), at.entries.end(), is_its)) ports.push_back(&each);
  }
  compact_sort(ports, [](const peer* a, const peer* b) {
    if (a->is_attached() != b->is_attached()) return a->is_attached();
    return std::pair{interest_of(b->why()), a->offset} <
           std::pair{interest_of(a->why()), b->offset};
  });
  return ports;
}

/// For each entry of the listing, the peer that keeps it from starting, or null.
inline std::vector<const peer*> find_absent(const peer_table& table, const turnout& come,
                                            const config& own) {
  std::vector<const peer*> absent(come.holders.size());
  for (const auto& [key, at] : table.hosts()) {
    const auto ports = unused_ports(at, come);
    std::size_t next = 0;
    for (const std::size_t i : at.entries) {
      if (const peer* holder = come.holders[i]) {
        if (!holder->readiness || holder->voted == vote::asked || !holder->is_fit())
          absent[i] = holder;
      } else if (!ports.empty()) {
        absent[i] = ports[std::min(next++, ports.size() - 1)];
      }
      if (own.by_host) break;
    }
  }
  return absent;
}

inline refusal_reason reason_of(const peer& each, bool holds_entry) {
  if (!each.is_attached())
    return each.why() == refusal_reason::untried ? refusal_reason::silent : each.why();
  if (each.is_leaving) return refusal_reason::leaving;
  if (!holds_entry) return refusal_reason::second_claim;
  if (!each.readiness) return refusal_reason::stopping;
  if (each.check.fault) return refusal_reason::set_aside;
  const bool is_checking = each.check.state != check_state::done && each.voted != vote::asked;
  return is_checking ? refusal_reason::checking : refusal_reason::yet_to_accept;
}

inline std::vector<absentees> list_absent(const peer_table& table, const turnout& come,
                                          const listing_view& listed, const config& own) {
  const auto absent = find_absent(table, come, own);
  std::map<std::pair<refusal_reason, std::string>, member_group> groups;
  std::string first_fault;
  for (std::size_t i = 0; i < absent.size(); ++i) {
    if (absent[i] == nullptr) continue;
    const peer& each = *absent[i];
    if (each.check.fault && first_fault.empty()) first_fault = each.check.fault->text;
    groups[{reason_of(each, come.holders[i] == &each), each.last_refusal.setting}].add([&] {
      const contact where = table.address_of(each);
      const entry& line = listed.at(i);
      // A host is given no task, since its ranks need not be those of the listing.
      return member_name{own.by_host ? "" : line.job, own.by_host ? 0 : listed.indices[i],
                         line.name != where.host ? line.name : "",
                         to_string(address{where.host, where.port})};
    });
  }
  std::vector<absentees> all;
  for (auto& [reason, who] : groups) {
    // These come and go at every restart of workers, and their names would be most of its bytes.
    const bool is_passing = reason.first == refusal_reason::stopping ||
                            reason.first == refusal_reason::checking ||
                            reason.first == refusal_reason::yet_to_accept;
    if (is_passing && own.by_host && who.count > member_group::most_names) who.names.clear();
    all.push_back({reason.first, reason.second, std::move(who)});
    if (reason.first == refusal_reason::set_aside) all.back().fault = first_fault;
  }
  return all;
}

/// How many members a bound would have if every listed one came.
inline std::size_t count_listed(const bound& limit, const listing_view& listed) {
  if (limit.job.empty()) return listed.facts.members;
  const auto is_its = [&limit](const entry& each) { return each.job == limit.job; };
  const std::vector<entry>& items = listed.entries->items;
  return static_cast<std::size_t>(std::count_if(items.begin(), items.end(), is_its));
}

inline status describe_gathering(const peer_table& table, const turnout& come,
                                 const start_review& state, const listing_view& listed,
                                 const config& own) {
  status told;
  const std::vector<bound>& bounds = listed.facts.bounds;
  for (std::size_t b = 0; b < bounds.size(); ++b) {
    told.tallies.push_back({bounds[b], state.ready.counts[b]});
    told.unlisted += bounds[b].min - std::min(bounds[b].min, count_listed(bounds[b], listed));
  }
  if (bounds.size() == 1 && listed.facts.jobs == std::vector{bounds[0].job}) {
    told.tallies[0].wanted.job.clear();
  }
  told.listed = listed.facts.members;
  told.lacks_majority = state.expected.meets_bounds && !state.expected.has_majority;
  told.pending = listed.pending;
  told.absent = list_absent(table, come, listed, own);
  if (state.is_shut_out || state.expected.enough()) told.held_by = state.held_by;
  told.pausing = told.held_by == obstacle::last_round || told.held_by == obstacle::pause ||
                 told.held_by == obstacle::may_have_finished;
  return told;
}

}  // namespace roster::detail::protocol
