#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <roster/listing.hpp>

#include "process.hpp"

// What a meeting stands on besides the network.
namespace simulation {

/// A source that remembers all that it has ever listed, and so can answer from the past.
class source {
 public:
  source(const protocol::rules& own, std::size_t size) : rules_{own}, size_{size} {}

  void publish(std::vector<std::string> addresses, duration now) {
    history_[now] = {std::move(addresses)};
  }

  const std::vector<std::string>& latest() const { return history_.rbegin()->second.addresses; }

  /// The listing as it was at `then`. With a `reader`, it says which places may be that host's.
  std::shared_ptr<const protocol::agenda> read(duration then, const host* reader) {
    version& listed = std::prev(history_.upper_bound(std::max(then, duration{})))->second;
    auto& made = listed.agendas[reader != nullptr ? reader->address : ""];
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
    return made = std::make_shared<protocol::agenda>(
               protocol::agenda_of(found, likely, rules_).value());
  }

 private:
  struct version {
    std::vector<std::string> addresses;
    std::map<std::string, std::shared_ptr<const protocol::agenda>> agendas{};
  };

  const protocol::rules& rules_;
  std::size_t size_;
  std::map<duration, version> history_;
};

/// What `any_lease` promises of etcd and Kubernetes.
class lease_engine {
 public:
  explicit lease_engine(duration lifetime) : lifetime_{lifetime} {}

  roster::result<std::uint64_t> answer(protocol::incarnation asker,
                                       const protocol::lease_request& asked, duration now) {
    using kind = protocol::lease_request::kind;
    if (asked.what == kind::acquire) {
      const bool has_ended = asked.ended == protocol::round_id{round_, holder_};
      if (now < expires_ && holder_ != asker && !has_ended) {
        return roster::error{roster::errc::not_ready, "another has the lease"};
      }
      holder_ = asker;
      round_ = std::max(asked.round, round_ + 1);
    } else if (holder_ != asker || now >= expires_) {
      return roster::error{roster::errc::conflict, "the lease is lost"};
    }
    expires_ = asked.what == kind::release ? now : now + lifetime_;
    return round_;
  }

 private:
  duration lifetime_;
  protocol::incarnation holder_ = 0;
  std::uint64_t round_ = 0;
  duration expires_{};
};

}  // namespace simulation
