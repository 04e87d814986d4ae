#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <roster/meeting/detail/state/round_driver.hpp>

namespace roster::detail::protocol {

/// The members of the running round whose machines are about to end, and whose places spares can
/// take now. The job must keep its size and its majority. The earliest to end go first.
inline std::vector<link_id> find_replaceable(peer_table& table, const round_driver& rounds,
                                             const listing_view& listed) {
  const known_round& round = *rounds.round();
  std::vector<const peer*> ending;
  table.for_each([&ending](const peer& each) {
    if (each.has_notice() && !each.assigned.empty() && !each.is_released) ending.push_back(&each);
  });
  // A job in which hosts have finished is likely to end before the machine does.
  const bool is_finishing = std::count(round.finished.begin(), round.finished.end(), true) != 0;
  if (ending.empty() || is_finishing) return {};
  compact_sort(ending, [](const peer* a, const peer* b) { return a->ends_at < b->ends_at; });

  turnout come = rounds.start.find_turnout(listed);
  for (const peer*& each : come.holders) {
    if (each != nullptr && (each->is_released || (each->has_notice() && each->assigned.empty())))
      each = nullptr;
  }
  std::vector<link_id> replaceable;
  for (const peer* each : ending) {
    for (const std::size_t i : each->at->entries) come.holders[i] = nullptr;
    const selection rest = rounds.start.select(come, listed, counting::the_busy_too);
    if (!rest.meets_bounds || !rest.has_majority || rest.members < round.list->members) break;
    replaceable.push_back(each->link);
  }
  return replaceable;
}

}  // namespace roster::detail::protocol
