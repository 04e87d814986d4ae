#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <roster/meeting/detail/state/next_wakeup.hpp>
#include <roster/meeting/detail/state/selection.hpp>

namespace roster::detail::protocol {

/// Gives restarted members their places back in a list that was agreed once. Its other members have
/// become their commands, so a restarted one leads, and asks them for the list. It fills only its
/// own host's places, since a refused call to another host may be a firewall's doing.
class readmission {
 public:
  explicit readmission(time_point has_waited_until) : has_waited_until_{has_waited_until} {}

  /// Whether the next invitation to this peer is to ask for the list. One at a time is asked.
  bool asks(const peer& each, time_point now) {
    if (list_ || !offers_list(each) || now < asks_at_) return false;
    if (asks_only_first_members_ && !is_first_member(each)) return false;
    has_waited_until_ = long_ago;
    asks_at_ = after(now, timing::dial_timeout(0));
    asked_ = {each.at->name, each.offset};
    return true;
  }

  void take(peer_table& table, const peer& from, const refusal& no, const listing_view& listed,
            time_point now) {
    if (asked_ != std::pair{from.at->name, from.offset}) return;
    asked_ = {};
    // It has been refused the list, or has it and will soon have called its own host's ports.
    gives_way_at_ = no.list ? after(now, timing::dial_timeout(0)) : now;
    const shared_proposal sent = apply_patch(no.list);
    if (!sent) return;
    // Members that keep failing for want of one that has gone could pass a list on for ever.
    if (no.was_readmitted && !are_listed(sent->entries->items, listed.entries->items)) {
      asks_only_first_members_ = table.any(is_first_member);
      if (asks_only_first_members_) asks_at_ = now;
      return;
    }
    list_ = sent;
    patch_ = no.list;
    asked_on_ = from.link;
    // A port that was free may have been taken since.
    table.for_each([now](peer& each) {
      if (each.state != link_state::idle || each.why() != refusal_reason::refused) return;
      each.last_refusal = {};
      each.due = now;
    });
  }

  /// Whether a follower is to try in this leader's place, which may be known to the running members
  /// or be on a host with a vacancy.
  bool gives_way(next_wakeup& wake, time_point now) {
    wake.by(gives_way_at_);
    if (now < gives_way_at_) return false;
    // If nobody takes over, it asks for the list again.
    gives_way_at_ = never;
    list_ = nullptr;
    return true;
  }

  /// Followers on lower links had come when it asked for the list. It is 0 if it has never got one.
  link_id asked_on() const { return asked_on_; }

  bool has_list() const { return list_ != nullptr; }

  /// Readmits those who can be. Returns whether the leader's own process was among them.
  bool review(peer_table& table, const turnout& come, link_id own_link, outbox& out,
              next_wakeup& wake, time_point now) {
    if (!table.any(offers_list)) {
      *this = readmission{has_waited_until_};
      return false;
    }
    const host& own_host = *table.find(own_link)->at;
    if (asks_at_ == never) asks_at_ = after(now, timing::wait_before_readmission);
    if (now < has_waited_until_ && has_company(table, own_host)) asks_at_ = now;
    asks_only_first_members_ = asks_only_first_members_ && table.any(is_first_member);
    if (!list_) {
      hasten_call(table, wake, now);
      return false;
    }
    std::set<std::uint32_t> given;
    std::map<link_id, std::uint32_t> places;
    for (std::size_t i = 0; i < come.holders.size(); ++i) {
      const peer* member = come.holders[i];
      // For one who has come since the list did, the job may have ended meanwhile.
      if (member == nullptr || !member->is_available() || member->link > asked_on_) continue;
      if (member->at != &own_host || !has_run_before(member->member.command_line)) continue;
      const auto position = find_vacancy(*member, i, given);
      if (!position) continue;
      given.insert(*position);
      places[member->link] = *position;
    }
    const shared_message said = outbox::share(readmit{patch_});
    for (const auto& [link, position] : places) {
      out.send(link, assignment{{position}});
      out.send(link, said);
      // It holds the place from now on, though it will say so only when it is called again.
      table.drop(*table.find(link), {});
    }
    return places.count(own_link) != 0;
  }

 private:
  bool has_run_before(std::uint64_t command_line) const {
    const auto& known = list_->command_lines;
    return known.empty() || std::count(known.begin(), known.end(), command_line) != 0;
  }

  static bool offers_list(const peer& each) {
    return each.is_refusing(refusal_reason::running) && !each.last_refusal.held.empty();
  }

  // It has been running since the list was agreed.
  static bool is_first_member(const peer& each) {
    return offers_list(each) && !each.last_refusal.was_readmitted;
  }

  void hasten_call(peer_table& table, next_wakeup& wake, time_point now) const {
    if (now < asks_at_) return wake.by(asks_at_);
    table.for_each([&](peer& each) {
      if (each.state != link_state::idle || !offers_list(each)) return;
      each.due = now;
      wake.by(now);
    });
  }

  static bool is_at(const entry& line, const host& at) {
    return dialled_host(line.address) == dialled_host(at.name);
  }

  // Whether it is certain which entries this port's process has, if any.
  static bool is_accounted_for(const peer& each) {
    if (each.is_attached() || offers_list(each)) return true;
    // While a call is unanswered, the answer before it may be from before the job began.
    if (each.state != link_state::idle) return false;
    const refusal_reason why = each.why();
    // One with another listing is of this job, and may be giving itself the same place.
    if (why == refusal_reason::another_list) return false;
    return why == refusal_reason::refused || each.is_uncalled() ||
           (is_stranger(why) && why != refusal_reason::mute);
  }

  static bool is_all_accounted_for(const host& at) {
    return std::all_of(at.peers.begin(), at.peers.end(), is_accounted_for);
  }

  // Whoever follows only after the leader has asked must wait anew. So it needs all of its own
  // host,
  // and a successor if there may be one.
  static bool has_company(const peer_table& table, const host& own) {
    const auto may_succeed = [&own](const peer& each) {
      return each.is_available() && each.at != &own;
    };
    const auto is_unknown = [](const peer& each) {
      return each.is_attached() ? !each.readiness : !is_accounted_for(each);
    };
    return is_all_accounted_for(own) && (table.any(may_succeed) || !table.any(is_unknown));
  }

  // `listed_at` is the entry that the member would have in a new list.
  std::optional<std::uint32_t> find_vacancy(const peer& member, std::size_t listed_at,
                                            std::set<std::uint32_t> held) const {
    const host& at = *member.at;
    if (!is_all_accounted_for(at)) return std::nullopt;
    for (const peer& each : at.peers)
      held.insert(each.last_refusal.held.begin(), each.last_refusal.held.end());
    const auto is_its = [listed_at](const offer& o) { return o.position == listed_at; };
    const offer& own = *std::find_if(at.offers.begin(), at.offers.end(), is_its);
    const std::vector<entry>& items = list_->entries->items;
    for (std::uint32_t i = 0; i < items.size(); ++i) {
      if (items[i].job != own.job || held.count(i) != 0) continue;
      // A member at a port that the listing lacks takes this leader for another job's.
      const auto has_port = [port = port_of(items[i].address)](const offer& o) {
        return o.port == port;
      };
      if (member.member.wanted ? !has_port(own)
                               : std::none_of(at.offers.begin(), at.offers.end(), has_port)) {
        continue;
      }
      if (is_at(items[i], at)) return i;
    }
    return std::nullopt;
  }

  time_point has_waited_until_;
  time_point asks_at_ = never;
  bool asks_only_first_members_ = false;
  shared_proposal list_;
  shared_patch patch_;
  link_id asked_on_ = 0;
  std::pair<std::string, std::uint16_t> asked_;  // A host and a port's offset.
  time_point gives_way_at_ = never;
};

}  // namespace roster::detail::protocol
