#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>

#include <roster/meeting/detail/state/next_wakeup.hpp>
#include <roster/meeting/detail/state/selection.hpp>

namespace roster::detail::protocol {

/// Gives restarted members their places back in a list that was agreed once. Its other members have
/// become their commands, so a restarted one leads, and asks them for the list.
class readmission {
 public:
  /// Whether the next invitation to this peer is to ask for the list. One at a time is asked.
  bool asks(const peer& each, time_point now) {
    if (list_ || !offers_list(each) || now < asks_at_) return false;
    asks_at_ = after(now, timing::dial_timeout(0));
    return true;
  }

  void take(const refusal& no, const listing_view& listed) {
    const shared_proposal sent = apply_patch(no.list);
    // Members that keep failing for want of one that has gone could pass a list on for ever.
    if (!sent || (no.was_readmitted && !are_listed(sent->entries->items, listed.entries->items)))
      return;
    list_ = sent;
    patch_ = no.list;
  }

  /// Readmits those who can be. Returns whether the leader's own process was among them.
  bool review(peer_table& table, const turnout& come, link_id own_link, outbox& out,
              next_wakeup& wake, time_point now) {
    if (!table.any(offers_list)) {
      *this = {};
      return false;
    }
    if (asks_at_ == never) asks_at_ = after(now, timing::wait_before_readmission);
    if (!list_) {
      hasten_call(table, wake, now);
      return false;
    }
    bool has_own = false;
    std::set<std::uint32_t> given;
    const shared_message said = outbox::share(readmit{patch_});
    for (std::size_t i = 0; i < come.holders.size(); ++i) {
      const peer* member = come.holders[i];
      if (member == nullptr || !member->is_available()) continue;
      const auto position = find_vacancy(*member, i, given);
      if (!position) continue;
      given.insert(*position);
      out.send(member->link, assignment{{*position}});
      out.send(member->link, said);
      has_own = has_own || member->link == own_link;
      // It holds the place from now on, though it will say so only when it is called again.
      table.drop(*table.find(member->link), {});
    }
    return has_own;
  }

 private:
  static bool offers_list(const peer& each) {
    return each.is_refusing(refusal_reason::running) && !each.last_refusal.held.empty();
  }

  void hasten_call(peer_table& table, next_wakeup& wake, time_point now) const {
    if (now < asks_at_) return wake.by(asks_at_);
    table.for_each([&](peer& each) {
      if (each.state != link_state::idle || !offers_list(each)) return;
      each.due = now;
      wake.by(now);
    });
  }

  // Whether it is certain which entries this port's process has, if any.
  static bool is_accounted_for(const peer& each) {
    const refusal_reason why = each.why();
    return each.is_attached() || offers_list(each) || why == refusal_reason::refused ||
           (why == refusal_reason::closed && each.failures == 0) ||
           (is_stranger(why) && why != refusal_reason::mute);
  }

  // `listed_at` is the entry that the member would have in a new list.
  std::optional<std::uint32_t> find_vacancy(const peer& member, std::size_t listed_at,
                                            std::set<std::uint32_t> held) const {
    const host& at = *member.at;
    if (!std::all_of(at.peers.begin(), at.peers.end(), is_accounted_for)) return std::nullopt;
    for (const peer& each : at.peers)
      held.insert(each.last_refusal.held.begin(), each.last_refusal.held.end());
    const auto is_its = [listed_at](const offer& o) { return o.position == listed_at; };
    const offer& own = *std::find_if(at.offers.begin(), at.offers.end(), is_its);
    const std::vector<entry>& items = list_->entries->items;
    for (std::uint32_t i = 0; i < items.size(); ++i) {
      if (items[i].job != own.job || held.count(i) != 0) continue;
      if (member.member.wanted && port_of(items[i].address) != own.port) continue;
      if (dialled_host(items[i].address) == dialled_host(at.name)) return i;
    }
    return std::nullopt;
  }

  time_point asks_at_ = never;
  shared_proposal list_;
  shared_patch patch_;
};

}  // namespace roster::detail::protocol
