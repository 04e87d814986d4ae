#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <roster/meeting/detail/state/next_wakeup.hpp>
#include <roster/meeting/detail/state/selection.hpp>

namespace roster::detail::protocol {

/// How those who have come to a leader stand.
struct start_review {
  selection ready;
  selection expected;  // Once those that are still stopping are ready too.
  bool is_shut_out = false;
  bool lacks_members = false;  // A newer listing could help.
  bool has_members = false;    // Only the last round, a pause or the lease can be in the way.
  obstacle held_by = obstacle::none;
};

/// Judges whether those who have come to a leader may start.
class start_condition {
 public:
  start_condition(const config& own, incarnation self, const peer_table& table,
                  const round_history& history, next_wakeup& wake)
      : config_{own}, self_{self}, table_{table}, history_{history}, wake_{wake} {}

  /// A file that is being rewritten looks like a listing that has become shorter.
  void doubt_listing_until(time_point end) { doubted_until_ = end; }

  /// A round has been proposed, so those who come next are counted afresh.
  void reset() { enough_since_ = never; }

  /// No round starts before then.
  void pause_until(time_point end) { paused_until_ = std::max(paused_until_, end); }

  start_review review(const turnout& come, const listing_view& listed, time_point now) {
    const known_round* last = history_.last_started();
    start_review state{select(come, listed, counting::the_ready),
                       select(come, listed, counting::the_busy_too)};
    const selection& expected = state.expected;
    const bool is_whole_again = last != nullptr && expected.members >= last->list->members;
    const bool goes_on = is_whole_again || (last != nullptr && config_.shrinks_at_once());
    const time_point settled_at = goes_on ? long_ago : settles_at(expected, now);
    enough_since_ = expected.enough() ? std::min(enough_since_, now) : never;
    const time_point quiet_at = history_.quiet_at(enough_since_);
    state.is_shut_out = table_.has_running_member();

    const std::pair<time_point, obstacle> waits[] = {
        {state.is_shut_out ? never : long_ago, obstacle::job_has_started},
        {doubted_until_, obstacle::list_has_shrunk},
        {settled_at, obstacle::settling},
        {reports_due(), obstacle::may_have_finished},
        {quiet_at, obstacle::last_round},
        {survivors_due(now), obstacle::last_round},
        {paused_until_, obstacle::pause},
    };
    for (const auto& [end, which] : waits) {
      wake_.by(end, now);
      if (now < end && state.held_by == obstacle::none) state.held_by = which;
    }
    const bool is_blocked = !expected.enough() || state.is_shut_out || now < doubted_until_;
    state.lacks_members = is_blocked || !(expected.full || is_whole_again);
    // One that has not answered yet may be about to say that the job is running.
    const bool all_tried =
        !table_.any([](const peer& p) { return p.is_refusing(refusal_reason::untried); });
    state.has_members = !is_blocked && now >= settled_at && all_tried;
    return state;
  }

  /// Whether a running job could have more members. It gives their number once they have settled.
  std::optional<std::size_t> larger_size(const selection& expected, const proposal& running,
                                         time_point now) {
    if (!expected.enough() || expected.members <= running.members) return std::nullopt;
    const time_point settled_at = settles_at(expected, now);
    wake_.by(settled_at, now);
    return now >= settled_at ? std::optional{expected.members} : std::nullopt;
  }

  turnout find_turnout(const listing_view& listed) const {
    return protocol::find_turnout(table_, listed, self_, history_.last_started(), config_);
  }

  selection select(const turnout& come, const listing_view& listed, counting whom) const {
    return selector{come, listed, config_, whom}.select(self_, history_.last_started());
  }

 private:
  time_point reports_due() const {
    // Tasks keep their state, so another round costs them less than the wait.
    if (!config_.by_host) return long_ago;
    const known_round* finishing = history_.find_among_last(
        [](const known_round& each) { return each.may_run() && each.may_have_succeeded(); });
    if (finishing == nullptr) return long_ago;
    return after(finishing->last_alive, timing::wait_for_last_reports(config_));
  }

  // A host of the last round that has answered is alive, and keeps its rank if it can soon follow.
  time_point survivors_due(time_point now) {
    const auto is_awaited = [this](const auto& each) {
      const host& at = each.second;
      return at.is_rereading && at.was_in_round && !at.entries.empty() &&
             !(config_.by_host && at.count_followers() != 0);
    };
    const auto& hosts = table_.hosts();
    const bool is_any_awaited = std::any_of(hosts.begin(), hosts.end(), is_awaited) ||
                                (config_.shrinks_at_once() && has_lost_a_survivor());
    if (!is_any_awaited) survivors_due_ = long_ago;
    if (is_any_awaited && survivors_due_ == long_ago)
      survivors_due_ = after(now, timing::wait_for_survivors);
    return survivors_due_;
  }

  // One that has said that it has stopped may then have turned to a rival, which will give way.
  bool has_lost_a_survivor() const {
    const known_round* last = history_.last_started();
    if (last == nullptr) return false;
    const std::size_t here = table_.count(
        [last](const peer& each) { return each.is_available() && each.is_member_of(last->id()); });
    const auto stopped = std::count(last->stopped.begin(), last->stopped.end(), true);
    return static_cast<std::size_t>(stopped) > here + last->gone.size();
  }

  time_point settles_at(const selection& chosen, time_point now) {
    if (chosen.digest != std::exchange(digest_, chosen.digest)) {
      settled_at_ = after(now, config_.settle);
    }
    return chosen.full ? long_ago : settled_at_;
  }

  const config& config_;
  const incarnation self_;
  const peer_table& table_;
  const round_history& history_;
  next_wakeup& wake_;
  std::uint64_t digest_ = 0;
  time_point settled_at_{};
  time_point doubted_until_ = long_ago;
  time_point paused_until_ = long_ago;
  time_point survivors_due_ = long_ago;
  time_point enough_since_ = never;
};

}  // namespace roster::detail::protocol
