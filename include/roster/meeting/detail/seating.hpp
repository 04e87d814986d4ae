#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <roster/detail/rank.hpp>
#include <roster/meeting/detail/call_sheet.hpp>

// Chooses which of the members that have come go into the list, and at which rank.
namespace roster::detail::protocol {

/// Whether a member could be in a new list now.
inline bool is_available(const line& each) {
  return each.attached() && each.joined && !each.joined->leaving;
}

/// For each place of the agenda, the member that has come for it, or null.
using holders = std::vector<const line*>;

inline void hand_out_tasks(const site& host, holders& of_place) {
  const auto give = [&](const line& member) {
    const auto& wanted = member.member.wanted;
    for (std::size_t i = 0; i < host.places.size(); ++i) {
      const offer& each = host.offers[i];
      if (of_place[host.places[i]] != nullptr) continue;
      if (wanted && (wanted->job != each.job || wanted->port != each.port)) continue;
      of_place[host.places[i]] = &member;
      return;
    }
  };
  for (const bool particular : {true, false}) {
    for (const line& each : host.lines) {
      if (is_available(each) && each.member.wanted.has_value() == particular) give(each);
    }
  }
}

inline void hand_out_host(const site& host, bool with_running, holders& of_place) {
  const line* chosen = nullptr;
  for (const line& each : host.lines) {
    if (!is_available(each) && !(with_running && each.seated)) continue;
    if (chosen == nullptr || each.member.who == host.former) chosen = &each;
  }
  for (const std::size_t i : host.places) of_place[i] = chosen;
}

/// `with_running` counts the members of the running round too.
inline holders find_holders(const call_sheet& sheet, const agenda& listed, const rules& own,
                            bool with_running = false) {
  holders of_place(listed.places.size());
  for (const auto& [key, host] : sheet.sites()) {
    if (own.in_rounds) {
      hand_out_host(host, with_running, of_place);
    } else {
      hand_out_tasks(host, of_place);
    }
  }
  return of_place;
}

/// Those who would start.
struct selection {
  holders of_place;
  std::vector<std::size_t> counts;  // For each bound.
  std::size_t members = 0;
  std::uint64_t digest = 0;  // Changes when the members do.
  bool has_leader = false;
  bool meets_bounds = true;
  bool has_majority = true;
  bool full = true;

  bool enough() const { return has_leader && meets_bounds && has_majority; }
};

/// Takes members until a bound is at its maximum: the leader, those of the last round, then the
/// rest in the order of the listing.
inline selection select(const holders& come, const agenda& listed, incarnation leader,
                        const rules& own) {
  const std::vector<bound>& bounds = listed.facts.bounds;
  selection chosen{holders(come.size()), std::vector<std::size_t>(bounds.size())};
  const auto consider = [&](const line& member, const std::vector<std::size_t>& places) {
    const auto counts_in = [&](const bound& limit) {
      return limit.job.empty() || std::any_of(places.begin(), places.end(), [&](std::size_t i) {
               return listed.places[i].job == limit.job;
             });
    };
    for (std::size_t b = 0; b < bounds.size(); ++b) {
      if (counts_in(bounds[b]) && chosen.counts[b] >= bounds[b].max) return;
    }
    for (std::size_t b = 0; b < bounds.size(); ++b)
      chosen.counts[b] += counts_in(bounds[b]) ? 1 : 0;
    for (const std::size_t i : places) chosen.of_place[i] = &member;
    ++chosen.members;
    chosen.digest += member.member.who;
    chosen.has_leader = chosen.has_leader || member.member.who == leader;
  };
  const auto turn_of = [leader](const line& each) {
    if (each.member.who == leader) return 0;
    return each.member.who == each.at->former ? 1 : 2;
  };
  std::vector<std::size_t> one_place(1);
  for (int turn = 0; turn < 3; ++turn) {
    for (std::size_t i = 0; i < come.size(); ++i) {
      if (come[i] == nullptr || chosen.of_place[i] != nullptr || turn_of(*come[i]) != turn)
        continue;
      one_place[0] = i;
      consider(*come[i], own.in_rounds ? come[i]->at->places : one_place);
    }
  }

  for (std::size_t b = 0; b < bounds.size(); ++b) {
    chosen.meets_bounds = chosen.meets_bounds && chosen.counts[b] >= bounds[b].min;
    chosen.full = chosen.full && chosen.counts[b] == bounds[b].max;
  }
  chosen.has_majority = !own.majority || 2 * chosen.members > listed.facts.members;
  return chosen;
}

/// The seats of one job, with survivors where they sat `before`. A newcomer takes a vacant seat, by
/// preference the one that had its address. Gaps that remain are filled from the end.
inline std::vector<seat> keep_seats(const std::vector<const seat*>& before,
                                    std::vector<seat> fresh) {
  std::unordered_map<incarnation, std::size_t> by_holder;
  std::unordered_map<std::string, std::size_t> by_address;
  for (std::size_t i = 0; i < before.size(); ++i) {
    by_holder[before[i]->holder] = i;
    by_address[before[i]->listed.address] = i;
  }
  std::vector<seat> seats(before.size());  // A vacant one has no holder.
  const auto sit_by = [&seats](const auto& known, const auto& key, seat& member) {
    const auto found = known.find(key);
    if (member.holder == 0 || found == known.end() || seats[found->second].holder != 0) return;
    seats[found->second] = std::exchange(member, {});
  };
  for (seat& each : fresh) sit_by(by_holder, each.holder, each);
  for (seat& each : fresh) sit_by(by_address, each.listed.address, each);

  std::size_t gap = 0;
  const auto finds_gap = [&] {
    while (gap < seats.size() && seats[gap].holder != 0) ++gap;
    return gap < seats.size();
  };
  for (seat& each : fresh) {
    if (each.holder != 0) (finds_gap() ? seats[gap] : seats.emplace_back()) = std::move(each);
  }
  while (finds_gap()) {
    std::swap(seats[gap], seats.back());
    seats.pop_back();
  }
  return seats;
}

/// A host's own count of processes is for its last job that has ranks: `worker`, beside a `chief`.
inline std::uint16_t processes_at(std::size_t position, const line& member, const agenda& listed) {
  std::size_t last_ranked = listed.places.size();
  for (const std::size_t i : member.at->places) {
    if (has_rank(listed.places[i].job)) last_ranked = i;
  }
  const std::uint16_t stated = member.joined ? member.joined->processes : std::uint16_t{0};
  if (stated != 0 && position == last_ranked) return stated;
  return static_cast<std::uint16_t>(listed.places[position].more_ports.size() + 1);
}

/// The seats in rank order: that of `before` if there is one, else that of the listing.
inline std::vector<seat> seats_of(const selection& chosen, const agenda& listed,
                                  const proposal* before) {
  std::vector<seat> seats;
  for (const std::string& job_name : listed.facts.jobs) {
    std::vector<seat> fresh;
    for (std::size_t i = 0; i < listed.places.size(); ++i) {
      const line* member = chosen.of_place[i];
      if (member == nullptr || listed.places[i].job != job_name) continue;
      fresh.push_back(
          {listed.places[i], member->member.who, member->door, processes_at(i, *member, listed)});
    }
    if (before != nullptr) {
      std::vector<const seat*> old;
      for (const seat& each : before->seats) {
        if (each.listed.job == job_name) old.push_back(&each);
      }
      fresh = keep_seats(old, std::move(fresh));
    }
    for (seat& each : fresh) seats.push_back(std::move(each));
  }
  return seats;
}

}  // namespace roster::detail::protocol
