#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/meeting/detail/agenda.hpp>
#include <roster/meeting/detail/messages.hpp>

// What a member checks before it follows a leader, and before it accepts a list.
namespace roster::detail::protocol {

/// The place that a member must have among those of a call.
struct own_offer {
  bool is_elsewhere = false;
  std::optional<offer> wanted{};  // None if any will do.
};

inline own_offer find_own_offer(const call& asked, const self_claim& claim) {
  const auto first_where = [&asked](auto is_own) -> own_offer {
    const auto found = std::find_if(asked.offers.begin(), asked.offers.end(), is_own);
    if (found == asked.offers.end()) return {true};
    return {false, *found};
  };
  if (const auto& task = claim.task) {
    return first_where([&task](const offer& o) { return *task == task_id{o.job, o.index}; });
  }
  if (claim.launcher_size == asked.listed) {
    return first_where([&claim](const offer& o) { return o.position == claim.launcher_rank; });
  }
  if (asked.offers.size() > 1 && claim.local_rank) {
    if (*claim.local_rank >= asked.offers.size()) return {true};
    return {false, asked.offers[*claim.local_rank]};
  }
  return {};
}

inline const seat* seat_of(const proposal& list, incarnation who) {
  const auto found = std::find_if(list.seats.begin(), list.seats.end(),
                                  [who](const seat& each) { return each.holder == who; });
  return found == list.seats.end() ? nullptr : &*found;
}

inline bool is_same_place(const place& a, const place& b) {
  return a.index == b.index && a.address == b.address && a.job == b.job &&
         a.more_ports == b.more_ports;
}

/// Whether the seats are places of the listing, in its order.
inline bool is_in_listed_order(const std::vector<seat>& seats, const std::vector<place>& places) {
  auto next = seats.begin();
  for (const place& each : places) {
    if (next != seats.end() && is_same_place(next->listed, each)) ++next;
  }
  return next == seats.end();
}

/// Whether the seats are places of the listing, in any order.
inline bool are_listed(const std::vector<seat>& seats, const std::vector<place>& places) {
  std::set<std::pair<std::string_view, std::string_view>> listed;
  for (const place& each : places) listed.emplace(each.job, each.address);
  return std::all_of(seats.begin(), seats.end(), [&listed](const seat& each) {
    return listed.erase({each.listed.job, each.listed.address}) == 1;
  });
}

inline std::size_t count_members(const proposal& list, const rules& own) {
  if (!own.in_rounds) return list.seats.size();
  std::set<incarnation> members;
  for (const seat& each : list.seats) members.insert(each.holder);
  return members.size();
}

/// Whether a leader that had read `listed` could have proposed `list`.
inline bool follows_from(const proposal& list, const agenda& listed, const rules& own) {
  if (list.facts.fingerprint != listed.facts.fingerprint) return false;
  const std::size_t members = count_members(list, own);
  for (const bound& limit : listed.facts.bounds) {
    const auto is_its = [&limit](const seat& each) { return each.listed.job == limit.job; };
    const auto in_job = std::count_if(list.seats.begin(), list.seats.end(), is_its);
    const std::size_t count = limit.job.empty() ? members : static_cast<std::size_t>(in_job);
    if (count < limit.min || count > limit.max) return false;
  }
  if (own.majority && 2 * members <= listed.facts.members) return false;
  return own.in_rounds ? are_listed(list.seats, listed.places)
                       : is_in_listed_order(list.seats, listed.places);
}

}  // namespace roster::detail::protocol
