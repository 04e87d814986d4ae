#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <roster/meeting/detail/state/entries.hpp>
#include <roster/meeting/detail/wire/status.hpp>
#include <roster/task_id.hpp>

namespace roster::detail::protocol {

/// A listing, as a meeting needs it. `make_listing_view` makes one of a resolution.
struct listing_view {
  shared_entries entries;
  std::vector<std::int32_t> indices;  // Of each entry's first task, as the source numbers it.
  std::vector<std::string> hosts;     // Of each entry, as `dialled_host` gives it.
  listing_facts facts;
  std::vector<pending_group> pending{};
  std::string exclusion{};            // The source's reason for leaving this machine out.
  std::optional<task_id> self{};      // According to the source.
  std::vector<std::size_t> likely{};  // The entries that may be this member's.

  std::size_t size() const { return entries->items.size(); }
  const entry& at(std::size_t position) const { return entries->items[position]; }

  bool has_host(const std::string& dialled) const {
    return std::find(hosts.begin(), hosts.end(), dialled) != hosts.end();
  }
};

using shared_listing = std::shared_ptr<const listing_view>;

/// The members of an earlier round, so that survivors can meet without the source.
inline listing_view view_of(const proposal& list, const positions& own) {
  listing_view made{list.entries, {}, {}, list.facts};
  std::size_t index = 0;
  for (std::size_t i = 0; i < made.size(); ++i) {
    const bool begins_job = i == 0 || made.at(i).job != made.at(i - 1).job;
    index = begins_job ? 0 : index + made.at(i - 1).more_ports.size() + 1;
    made.indices.push_back(static_cast<std::int32_t>(index));
    made.hosts.push_back(dialled_host(made.at(i).address));
  }
  made.likely.assign(own.begin(), own.end());
  return made;
}

}  // namespace roster::detail::protocol
