#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include <roster/address.hpp>
#include <roster/meeting/detail/state/listing_view.hpp>
#include <roster/meeting/detail/state/peer.hpp>

namespace roster::detail::protocol {

/// A leader's hosts, and its links to them.
class peer_table {
 public:
  using host_map = std::map<std::string, host>;

  peer_table(const config& own, outbox& out) : config_{own}, out_{out} {}
  peer_table(const peer_table&) = delete;
  peer_table& operator=(const peer_table&) = delete;

  ~peer_table() {
    for_each([this](peer& each) { hang_up(each); });
  }

  void set_listing(const listing_view& listed) {
    std::map<host*, std::set<std::uint16_t>> ports_before;
    for (auto& [key, each] : hosts_) {
      ports_before[&each] = each.offered_ports();
      each.entries.clear();
      each.likely_own = false;
    }
    for (std::size_t i = 0; i < listed.size(); ++i) {
      host& at = host_of(listed.hosts[i], listed.at(i));
      if (at.entries.empty()) at.offers.clear();
      at.entries.push_back(i);
      at.offers.push_back({listed.at(i).job, listed.indices[i], i, port_of(listed.at(i).address)});
    }
    for (const std::size_t i : listed.likely) hosts_[listed.hosts[i]].likely_own = true;
    for (const auto& [at, ports] : ports_before) {
      if (at->offered_ports() != ports) forget_strangers(*at);
    }
    forget_unlisted();
  }

  /// Keeps calling the hosts of a round, since only they can say that they have stopped.
  void add_hosts_of(const proposal& list) {
    for (const entry& each : list.entries->items) {
      host& at = host_of(dialled_host(each.address), each);
      if (at.offers.empty()) at.offers.push_back({each.job, 0, 0, port_of(each.address)});
      at.was_in_round = true;
    }
  }

  /// Keeps, of the hosts that are not listed, only those of the present proposal.
  void forget_earlier_rounds() {
    for (auto& [key, each] : hosts_) {
      const auto is_member = [](const peer& p) { return !p.assigned.empty(); };
      each.was_in_round = std::any_of(each.peers.begin(), each.peers.end(), is_member);
      each.lost_spares.clear();
    }
    forget_unlisted();
  }

  /// The peer of a link; null if it has been dropped. It is valid until more calls are placed.
  peer* find(link_id link) {
    const auto found = links_.find(link);
    return found == links_.end() ? nullptr : &found->second.first->peers[found->second.second];
  }

  contact address_of(const peer& each) const {
    return {each.at->name, static_cast<std::uint16_t>(config_.port + each.offset)};
  }

  void dial(peer& each, invite asking, time_point gives_up_at) {
    each.link = out_.dial(address_of(each));
    out_.send(each.link, std::move(asking));
    links_[each.link] = {each.at, each.offset};
    ++calling_;
    each.state = link_state::dialling;
    each.due = gives_up_at;
  }

  void attach(peer& each, invite_ok member) {
    --calling_;
    each.state = link_state::attached;
    each.member = std::move(member);
    if (config_.by_host && each.member.may_be_unfit) each.check.state = check_state::first;
    each.at->left.reset();
    each.last_refusal = {refusal_reason::closed};
    each.failures = 0;
    const auto lacks_listing = [](const peer& p) { return p.lacks_listing(); };
    const auto& beside = each.at->peers;
    each.at->is_rereading =
        !config_.by_host && std::any_of(beside.begin(), beside.end(), lacks_listing);
  }

  /// Files a follower under the port that it has now, so that a newcomer at its old one is called.
  /// Returns whether that is news. References to the host's peers are then invalid.
  bool move(peer& follower, std::uint16_t offset) {
    host& at = *follower.at;
    const std::uint16_t old = follower.offset;
    if (offset == old) return false;
    while (at.peers.size() <= offset)
      at.peers.push_back({&at, static_cast<std::uint16_t>(at.peers.size())});
    // A follower that had the port has moved too, or has gone. Either will soon show.
    if (!at.peers[offset].is_attached()) drop(at.peers[offset], {refusal_reason::closed});
    std::swap(at.peers[old], at.peers[offset]);
    for (const std::uint16_t each : {old, offset}) {
      at.peers[each].offset = each;
      if (at.peers[each].is_attached()) links_[at.peers[each].link].second = each;
    }
    return true;
  }

  /// Ends a peer's link, and forgets all but why.
  void drop(peer& each, refusal why) {
    const std::uint32_t failures = each.failures;
    hang_up(each);
    each = {each.at, each.offset};
    each.last_refusal = std::move(why);
    each.at->is_rereading = each.at->is_rereading || each.lacks_listing();
    each.failures = failures + 1;
  }

  template <class Visit>
  void for_each(Visit visit) {
    for (auto& [key, at] : hosts_) {
      for (peer& each : at.peers) visit(each);
    }
  }

  template <class Test>
  std::size_t count(Test test) const {
    std::size_t sum = 0;
    for (const auto& [key, at] : hosts_) {
      for (const peer& each : at.peers) sum += test(each) ? 1U : 0U;
    }
    return sum;
  }

  template <class Test>
  bool any(Test test) const {
    return count(test) != 0;
  }

  /// Whether any follower's work may still run.
  bool has_work() const {
    return any([](const peer& each) { return each.has_work(); });
  }

  /// Whether any member that has been called is in a round with another leader.
  bool has_running_member() const {
    return any([](const peer& each) { return each.is_refusing(refusal_reason::running); });
  }

  bool awaits_a_host() const {
    return std::any_of(hosts_.begin(), hosts_.end(),
                       [](const auto& each) { return each.second.may_follow_soon(); });
  }

  template <class Wanted>
  void send_to(Wanted wanted, message said) {
    const shared_message shared = outbox::share(std::move(said));
    for_each([&](const peer& each) {
      if (each.is_attached() && wanted(each)) out_.send(each.link, shared);
    });
  }

  /// Whether nobody else is listed who could take the place of a member.
  bool has_one_member() const {
    return hosts_.size() == 1 && (config_.by_host || hosts_.begin()->second.entries.size() <= 1);
  }

  host_map& hosts() { return hosts_; }
  const host_map& hosts() const { return hosts_; }

  /// The calls that have not been answered yet.
  std::size_t calling() const { return calling_; }

 private:
  host& host_of(const std::string& key, const entry& listed) {
    host& at = hosts_[key];
    if (at.name.empty()) at.name = parse_address(listed.address).value_or({}).host;
    return at;
  }

  void hang_up(peer& each) {
    if (each.state == link_state::idle) return;
    if (!each.is_attached()) --calling_;
    out_.hang_up(each.link);
    links_.erase(each.link);
  }

  // A member takes a leader that does not offer its port for another job's. So that answer, given
  // or on its way, does not hold for other ports.
  void forget_strangers(host& at) {
    for (peer& each : at.peers) {
      const bool is_being_called = each.state != link_state::idle && !each.is_attached();
      if (is_being_called || each.is_refusing(refusal_reason::another_job)) drop(each, {});
    }
  }

  // A follower whose work may run stays, or the deadline that it was given would be forgotten.
  void forget_unlisted() {
    for (auto each = hosts_.begin(); each != hosts_.end();) {
      host& at = each->second;
      if (at.entries.empty()) at.lost_spares.clear();
      const auto has_work = [](const peer& p) { return p.has_work(); };
      if (!at.entries.empty() || at.was_in_round ||
          std::any_of(at.peers.begin(), at.peers.end(), has_work)) {
        ++each;
        continue;
      }
      for (peer& unlisted : at.peers) hang_up(unlisted);
      each = hosts_.erase(each);
    }
  }

  const config& config_;
  outbox& out_;
  host_map hosts_;
  std::map<link_id, std::pair<host*, std::uint16_t>> links_;
  std::size_t calling_ = 0;
};

}  // namespace roster::detail::protocol
