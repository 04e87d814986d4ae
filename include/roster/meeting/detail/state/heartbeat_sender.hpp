#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <vector>

#include <roster/job.hpp>
#include <roster/meeting/detail/state/invariant.hpp>
#include <roster/meeting/detail/state/lease_hold.hpp>
#include <roster/meeting/detail/state/next_wakeup.hpp>
#include <roster/meeting/detail/state/round_history.hpp>

namespace roster::detail::protocol {

/// A leader's heartbeats, and the deadlines that it gives in them. It gives none beyond its
/// backing: the time until which no other leader can start a round, by the lease or by its
/// followers' promises.
class heartbeat_sender {
 public:
  heartbeat_sender(const config& own, peer_table& table, const round_history& history,
                   const lease_hold& lease, outbox& out)
      : config_{own}, table_{table}, history_{history}, lease_{lease}, out_{out} {}

  static void take_stamp(peer& from, stamp sent, time_point now) {
    from.beats.last_stamp = sent;
    from.beats.stamp_came_at = now;
  }

  static void take(peer& from, const heartbeat_ok& answer, time_point now) {
    take_stamp(from, answer.sent, now);
    if (answer.promise_at != 0) from.beats.promised_at = time_of(answer.promise_at, now);
  }

  void wait_for_rivals(time_point now) {
    seeks_backing_at_ = after(now, timing::wait_for_rivals(config_));
  }

  /// Whether it may ask for the lease, or for promises that back an earlier leader's round.
  bool may_seek_backing(time_point now) const { return now >= seeks_backing_at_; }

  /// With `is_whole`, the round is this leader's own and has not ended.
  time_point backing(const known_round& round, bool is_whole) const {
    if (config_.single_round) return never;
    if (config_.leased) return lease_.backs_until();
    if (round.witnesses == 1) return never;
    std::vector<time_point> promises(round.count_gone(), never);
    time_point all_members = never;
    std::size_t members = round.gone.size();
    table_.for_each([&](const peer& each) {
      if (!backs(each, round) && !(is_whole && each.voted != vote::not_asked)) return;
      promises.push_back(after(each.beats.promised_at, timing::deadline_span(config_)));
      if (!each.is_member_of(round.id())) return;
      all_members = std::min(all_members, promises.back());
      ++members;
    });
    const time_point by_majority = nth_latest(promises, round.witnesses / 2 + 1);
    if (!is_whole || members < round.list->members) return by_majority;
    // Half will do if it has every member, since spares alone need more than half.
    return std::max(by_majority,
                    std::min(all_members, nth_latest(promises, (round.witnesses + 1) / 2)));
  }

  /// The round's witnesses that follow this leader, or will follow none.
  std::size_t count_backers(const known_round& round) const {
    return round.count_gone() + table_.count([&](const peer& p) { return backs(p, round); });
  }

  /// Sends those that are due; with `to_all`, every one. `own_round` is the leader's proposal or
  /// round, if it has one.
  void send(const ballot& from, const known_round* own_round, bool to_all, next_wakeup& wake,
            time_point now) {
    const duration interval = timing::heartbeat_interval(config_, table_.hosts().size());
    to_all = to_all || now >= next_beat_;
    if (to_all) next_beat_ = after(now, interval);
    wake.by(next_beat_);
    wake.by(seeks_backing_at_, now);
    if (!to_all && own_round != nullptr) return;

    bool asks = own_round != nullptr;
    std::map<round_id, time_point> backed;
    for (const known_round& round : history_.rounds()) {
      const auto works_in = [&round](const peer& p) {
        return p.has_work() && p.member.started->id == round.id();
      };
      if (round.has_ended || !table_.any(works_in)) continue;
      backed[round.id()] = backing(round, &round == own_round);
      // A promise makes the next leader wait, so none is asked for in vain.
      const bool has_majority = 2 * count_backers(round) > round.witnesses;
      asks = asks || (has_majority && may_seek_backing(now));
    }
    asks = asks && !config_.leased && !config_.single_round;

    heartbeat beat{from, asks ? stamp_of(now) : 0};
    if (own_round != nullptr && own_round->has_started) beat.witnesses = own_round->witnesses;
    table_.for_each([&](peer& each) {
      if (!each.is_attached()) return;
      const auto found = each.has_work() ? backed.find(each.member.started->id) : backed.end();
      const time_point until = found != backed.end() ? grant(each, found->second) : long_ago;
      const bool is_overdue = until > after(each.beats.granted_until, scaled(interval, 1.5));
      if (!to_all && !is_overdue && (!asks || each.beats.is_asked)) return;
      send_one(each, beat, until);
    });
  }

  /// Goes before each proposal, so that the promise and a fresh stamp come before the `accept`.
  void ask_for_promise(peer& to, const ballot& from, time_point now) {
    if (!config_.single_round) send_one(to, {from, config_.leased ? 0 : stamp_of(now)}, long_ago);
  }

  /// Brings the next ones forward. Their stamp is later than `now`.
  void send_soon(next_wakeup& wake, time_point now) {
    next_beat_ = std::min(next_beat_, after(now, duration{1}));
    wake.by(next_beat_);
  }

  /// The latest of all deadlines that it has given.
  time_point granted_until() const { return granted_until_; }

 private:
  static bool backs(const peer& each, const known_round& round) {
    return each.is_attached() && each.part_in(round.id()) != nullptr &&
           round.gone.count(each.member.who) == 0 && round.gone_spares.count(each.member.who) == 0;
  }

  static time_point nth_latest(std::vector<time_point>& times, std::size_t n) {
    if (n == 0 || n > times.size()) return long_ago;
    compact_sort(times, std::greater<>{});
    return times[n - 1];
  }

  // A member that falls silent must not be given ever later deadlines.
  time_point grant(const peer& to, time_point backed) const {
    if (config_.single_round) return never;
    if (backed == never && table_.has_one_member()) return never;
    return std::min(backed, after(to.beats.stamp_came_at, timing::deadline_span(config_)));
  }

  void send_one(peer& to, heartbeat beat, time_point until) {
    heartbeat_record& record = to.beats;
    record.is_asked = beat.promise_at != 0;
    if (until > record.stamp_came_at) {
      invariant(until == never || until <= lease_.backs_until() || !config_.leased,
                "no deadline outlasts the lease");
      beat.echo = record.last_stamp;
      beat.valid_for = time_left(record.stamp_came_at, until);
      if (until == never) beat.valid_for = duration::max();
      record.granted_until =
          record.granted_until == never ? until : std::max(record.granted_until, until);
      if (until != never) granted_until_ = std::max(granted_until_, until);
    }
    out_.send(to.link, beat);
  }

  const config& config_;
  peer_table& table_;
  const round_history& history_;
  const lease_hold& lease_;
  outbox& out_;
  time_point next_beat_{};
  time_point seeks_backing_at_{};
  time_point granted_until_ = long_ago;
};

}  // namespace roster::detail::protocol
