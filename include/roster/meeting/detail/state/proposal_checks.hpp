#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/meeting/detail/state/config.hpp>
#include <roster/meeting/detail/state/listing_view.hpp>

// What a member checks before it follows a leader, and before it accepts a list.
namespace roster::detail::protocol {

/// The entry that a member must have among those of an invitation.
struct own_offer {
  bool is_elsewhere = false;
  std::optional<offer> wanted{};  // None if any will do.
};

inline own_offer find_own_offer(const invite& asked, const self_claim& claim) {
  const auto first_where = [&asked](auto is_own) -> own_offer {
    const auto found = std::find_if(asked.offers.begin(), asked.offers.end(), is_own);
    if (found == asked.offers.end()) return {true};
    return {false, *found};
  };
  if (const auto& task = claim.task) {
    return first_where([&task](const offer& o) { return *task == task_id{o.job, o.index}; });
  }
  if (claim.launcher_size != 0 && claim.launcher_size == asked.listed) {
    return first_where([&claim](const offer& o) { return o.position == claim.launcher_rank; });
  }
  if (asked.offers.size() > 1 && claim.local_rank) {
    if (*claim.local_rank >= asked.offers.size()) return {true};
    return {false, asked.offers[*claim.local_rank]};
  }
  return {};
}

inline bool is_same_command(std::uint64_t a, std::uint64_t b) {
  return a == 0 || b == 0 || a == b;
}

/// Whether this member could take its entries without running another command than their jobs do.
inline bool fits_command(const invite& asked, const own_offer& own, const config& member) {
  const auto fits = [&member](const offer& o) {
    return is_same_command(o.command, member.command);
  };
  if (member.by_host) return std::all_of(asked.offers.begin(), asked.offers.end(), fits);
  if (own.wanted) return fits(*own.wanted);
  return std::any_of(asked.offers.begin(), asked.offers.end(), fits);
}

/// The name of a setting that both have, with different values; empty if there is none.
inline std::string differing_setting(const std::vector<setting>& ours,
                                     const std::vector<setting>& theirs) {
  for (const setting& own : ours) {
    for (const setting& other : theirs) {
      if (own.name == other.name && own.digest != other.digest) return own.name;
    }
  }
  return {};
}

inline bool are_in_listed_order(const std::vector<entry>& chosen,
                                const std::vector<entry>& listed) {
  auto next = chosen.begin();
  for (const entry& each : listed) {
    if (next != chosen.end() && next->address == each.address && next->job == each.job) ++next;
  }
  return next == chosen.end();
}

inline bool are_listed(const std::vector<entry>& chosen, const std::vector<entry>& listed) {
  std::set<std::pair<std::string_view, std::string_view>> left;
  for (const entry& each : listed) left.emplace(each.job, each.address);
  return std::all_of(chosen.begin(), chosen.end(), [&left](const entry& each) {
    return left.erase({each.job, each.address}) == 1;
  });
}

/// Whether a leader that had read `listed` could have proposed `list`.
inline bool follows_from(const proposal& list, const listing_view& listed, const config& own) {
  if (list.facts.fingerprint != listed.facts.fingerprint) return false;
  if (list.entries == listed.entries && list.members == listed.facts.members) return true;
  const std::vector<entry>& chosen = list.entries->items;
  for (const bound& limit : listed.facts.bounds) {
    const auto is_its = [&limit](const entry& each) { return each.job == limit.job; };
    const auto in_job = std::count_if(chosen.begin(), chosen.end(), is_its);
    const std::size_t count = limit.job.empty() ? list.members : static_cast<std::size_t>(in_job);
    if (count < limit.min || count > limit.max) return false;
  }
  if (own.majority && 2 * list.witnesses <= listed.facts.members) return false;
  // After the first round, survivors keep their ranks.
  return list.ended.empty() ? are_in_listed_order(chosen, listed.entries->items)
                            : are_listed(chosen, listed.entries->items);
}

}  // namespace roster::detail::protocol
