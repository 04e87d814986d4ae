#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/rank.hpp>
#include <roster/meeting/detail/state/selection.hpp>

// Puts the chosen members in rank order.
namespace roster::detail::protocol {

/// A member that is to have a rank in one job.
struct candidate {
  std::size_t listed_at;  // Its entry in the listing.
  std::string_view address;
  std::optional<std::size_t> earlier{};  // Its place among the job's entries in the last round.
};

/// Survivors stay where they were. A newcomer takes a vacant place, by preference the one that had
/// its address. Gaps that remain are filled from the end.
inline std::vector<candidate> keep_ranks(const std::vector<std::string_view>& addresses_before,
                                         const std::vector<candidate>& chosen) {
  std::map<std::string_view, std::size_t> by_address;
  for (std::size_t i = 0; i < addresses_before.size(); ++i) by_address[addresses_before[i]] = i;
  std::vector<const candidate*> places(addresses_before.size());
  std::vector<const candidate*> newcomers;
  std::vector<const candidate*> unplaced;
  const auto take = [&places](std::size_t place, const candidate* member) {
    if (place >= places.size() || places[place] != nullptr) return false;
    places[place] = member;
    return true;
  };
  for (const candidate& each : chosen) {
    if (!each.earlier || !take(*each.earlier, &each)) newcomers.push_back(&each);
  }
  for (const candidate* each : newcomers) {
    const auto found = by_address.find(each->address);
    if (found == by_address.end() || !take(found->second, each)) unplaced.push_back(each);
  }

  std::size_t gap = 0;
  const auto finds_gap = [&] {
    while (gap < places.size() && places[gap] != nullptr) ++gap;
    return gap < places.size();
  };
  for (const candidate* each : unplaced) (finds_gap() ? places[gap] : places.emplace_back()) = each;
  while (finds_gap()) {
    places[gap] = places.back();
    places.pop_back();
  }
  std::vector<candidate> ranked;
  ranked.reserve(places.size());
  for (const candidate* each : places) ranked.push_back(*each);
  return ranked;
}

/// The chosen entries of the listing in rank order: that of `last` if there is one, else their own.
inline std::vector<std::size_t> rank_order(const selection& chosen, const listing_view& listed,
                                           const known_round* last) {
  static const std::vector<entry> none;
  const std::vector<entry>& before = last != nullptr ? last->list->entries->items : none;
  std::vector<std::size_t> order;
  for (const std::string& job_name : listed.facts.jobs) {
    std::vector<std::string_view> addresses_before;
    std::size_t first = 0;
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (before[i].job != job_name) continue;
      if (addresses_before.empty()) first = i;
      addresses_before.emplace_back(before[i].address);
    }
    std::vector<candidate> members;
    for (std::size_t i = 0; i < listed.size(); ++i) {
      if (chosen.holders[i] == nullptr || listed.at(i).job != job_name) continue;
      candidate& added = members.emplace_back(candidate{i, listed.at(i).address});
      const past_round* part = last != nullptr ? chosen.holders[i]->part_in(last->id()) : nullptr;
      if (part == nullptr) continue;
      for (const std::size_t own : part->own) {
        if (own < before.size() && before[own].job == job_name) added.earlier = own - first;
      }
    }
    for (const candidate& each : keep_ranks(addresses_before, members))
      order.push_back(each.listed_at);
  }
  return order;
}

/// A member's own count of tasks is for its last job that has ranks: `worker`, beside a `chief`.
inline std::uint16_t tasks_at(std::size_t position, const peer& member,
                              const listing_view& listed) {
  std::size_t last_ranked = listed.size();
  for (const std::size_t i : member.at->entries) {
    if (has_rank(listed.at(i).job)) last_ranked = i;
  }
  return position == last_ranked && member.readiness ? member.readiness->tasks : std::uint16_t{0};
}

}  // namespace roster::detail::protocol
