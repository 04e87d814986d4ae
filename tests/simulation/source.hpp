#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <roster/listing.hpp>
#include <roster/meeting/detail/make_listing_view.hpp>

#include "process.hpp"

namespace simulation {

/// A source that remembers all that it has ever listed, and so can answer from the past.
class source {
 public:
  source(const protocol::config& own, std::size_t size) : config_{own}, size_{size} {}

  void publish(std::vector<std::string> addresses, duration now) {
    history_[now] = {std::move(addresses)};
  }

  /// The listing as it was at `then`. With a `reader`, it says which entries may be that host's.
  protocol::shared_listing read(duration then, const host* reader) {
    version& listed = std::prev(history_.upper_bound(std::max(then, duration{})))->second;
    auto& made = listed.views[reader != nullptr ? reader->address : ""];
    if (made) return made;
    roster::listing members{"the simulation"};
    members.expect("worker", size_);
    for (const std::string& each : listed.addresses) {
      const bool is_own = reader != nullptr && each.rfind(reader->address + ":", 0) == 0;
      members.add({each, {}, {}, is_own});
    }
    roster::resolution found = members.finish(roster::member_order::address).value();
    const std::vector<roster::task_id> likely = found.self_candidates();
    found.set_self_candidates({});
    return made = std::make_shared<protocol::listing_view>(
               protocol::make_listing_view(found, likely, config_).value());
  }

 private:
  struct version {
    std::vector<std::string> addresses;
    std::map<std::string, protocol::shared_listing> views{};
  };

  const protocol::config& config_;
  std::size_t size_;
  std::map<duration, version> history_;
};

}  // namespace simulation
