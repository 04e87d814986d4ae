#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include <roster/meeting/detail/state/heartbeat_sender.hpp>
#include <roster/meeting/detail/state/proposer.hpp>

namespace roster::detail::protocol {

/// Counts the witnesses of the leader's running round, as spares come and go.
class witness_count {
 public:
  witness_count(const config& own, peer_table& table, heartbeat_sender& heartbeats,
                next_wakeup& wake)
      : config_{own}, table_{table}, heartbeats_{heartbeats}, wake_{wake} {}

  void update(known_round& round, time_point now) {
    const std::size_t spares = table_.count([&round](const peer& each) {
      const bool is_member = !each.assigned.empty() || each.is_member_of(round.id());
      return each.voted != vote::not_asked && !is_member;
    });
    const std::size_t count = round.list->members + spares + count_lost_spares();
    if (count > round.witnesses) rose_at_ = now;
    if (std::exchange(round.witnesses, count) != count) heartbeats_.send_soon(wake_, now);
  }

  /// Makes witnesses of those who have come since the round began. Two groups that counted the
  /// witnesses differently could each be a majority, so all hear the new count before it is true.
  /// Returns whether there is more to do once heartbeats have been answered.
  bool take_spares(const turnout& come, known_round& round, const ballot& from, proposer& lists,
                   time_point now) {
    bool awaits_promise = false;
    for_each_unasked(come, table_, [&](peer& each) {
      // It must back the round from the moment that it counts.
      if (config_.leased || each.beats.promised_at != long_ago) {
        each.voted = vote::announced;
        take_place_of_lost_spare(each);
        return;
      }
      awaits_promise = true;
      if (!each.beats.is_asked) heartbeats_.ask_for_promise(each, from, now);
    });
    update(round, now);
    const auto has_not_heard = [this](const peer& each) {
      return each.voted != vote::not_asked && each.beats.promised_at <= rose_at_;
    };
    if (!config_.leased && table_.any(has_not_heard)) return true;
    table_.for_each([&lists](peer& each) {
      if (each.voted == vote::announced && each.is_available()) lists.ask(each);
    });
    return awaits_promise;
  }

  /// A spare that has gone without a word still counts, unless it is back on another link.
  static void note_lost_spare(const peer& lost) {
    const auto is_back = [&lost](const peer& each) {
      return &each != &lost && each.voted != vote::not_asked && each.member.who == lost.member.who;
    };
    host& at = *lost.at;
    if (std::any_of(at.peers.begin(), at.peers.end(), is_back)) return;
    at.forget_spare(lost.member.who);
    at.lost_spares.push_back(lost.member.who);
  }

  /// A witness that the round can do without has been lost. The wait for its farewell ends no later
  /// than its silence would have been noticed, because other leaders count on that.
  void expect_farewell(const peer& lost, time_point now) {
    silent_at_ = std::min(silent_at_, lost.due);
    farewell_due_ = std::min(silent_at_, after(now, timing::wait_for_farewell(config_)));
  }

  /// Whether it is too early to say that the round has lost its majority.
  bool awaits_farewell(time_point now) {
    if (now >= farewell_due_) silent_at_ = never;
    wake_.by(farewell_due_, now);
    return now < farewell_due_;
  }

  /// Whether spares have been lost. A newer listing may no longer have them, or may have newcomers
  /// with whom they would be a majority.
  bool misses_spares() const { return count_lost_spares() != 0; }

  /// Whether most listed hosts run a round without this leader, or could start one with its spares.
  bool is_outnumbered(const listing_view& listed) const {
    const std::size_t here =
        table_.count([](const peer& p) { return p.is_attached() && !p.at->entries.empty(); });
    const std::size_t elsewhere =
        table_.count([](const peer& p) { return p.is_refusing(refusal_reason::running); });
    return config_.majority && 2 * here < listed.facts.members &&
           (count_lost_spares() != 0 || 2 * elsewhere > listed.facts.members);
  }

 private:
  // A host has no more witnesses than the listing gives it members.
  void take_place_of_lost_spare(const peer& added) const {
    host& at = *added.at;
    at.forget_spare(added.member.who);
    const auto is_witness = [](const peer& each) { return each.voted != vote::not_asked; };
    const auto here = std::count_if(at.peers.begin(), at.peers.end(), is_witness);
    const std::size_t room = config_.by_host ? 1 : at.entries.size();
    while (!at.lost_spares.empty() && at.lost_spares.size() + static_cast<std::size_t>(here) > room)
      at.lost_spares.erase(at.lost_spares.begin());
  }

  std::size_t count_lost_spares() const {
    std::size_t count = 0;
    for (const auto& [key, at] : table_.hosts()) count += at.lost_spares.size();
    return count;
  }

  const config& config_;
  peer_table& table_;
  heartbeat_sender& heartbeats_;
  next_wakeup& wake_;
  time_point rose_at_ = long_ago;
  time_point farewell_due_ = long_ago;
  time_point silent_at_ = never;
};

}  // namespace roster::detail::protocol
