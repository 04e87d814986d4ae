#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>

#include <roster/meeting/detail/state/round_driver.hpp>

namespace roster::detail::protocol {

/// Ends a job for good because somebody has asked. Hosts are released only once all have stopped
/// their work, so that each keeps its majority, and with that its whole time to stop. A
/// `job_result` would not do, since it lifts the deadlines and needs a round that has started.
class job_stopper {
 public:
  job_stopper(const config& own, peer_table& table, round_driver& rounds, next_wakeup& wake)
      : config_{own}, table_{table}, rounds_{rounds}, wake_{wake} {}

  /// From then on the leader must propose nothing.
  bool has_begun() const { return asker_.has_value(); }

  void begin(const member_name& asker, time_point now) {
    if (has_begun()) return;
    asker_ = asker;
    waits_until_ = after(now, timing::wait_for_untold(config_));
    // A spare has no work to report on, and may have been cut off a moment ago.
    const stop why{stop_cause::stop_asked, asker};
    table_.for_each([](peer& each) { each.owes_stop_ok = each.is_attached(); });
    table_.send_to([](const peer& each) { return each.voted == vote::not_asked; }, why);
    if (rounds_.is_in_round()) rounds_.end_round(why, now);
  }

  bool is_done(time_point now) {
    wake_.by(waits_until_, now);
    const auto is_busy = [](const peer& each) { return each.has_work() || each.owes_stop_ok; };
    return has_begun() && !table_.any(is_busy) && (now >= waits_until_ || !table_.awaits_a_host());
  }

  /// Says who has not been reached.
  void complete(control_reply& given, const listing_view& listed) const {
    const std::set<std::string> unheard = hosts_that_may_work();
    for (const auto& [key, at] : table_.hosts()) {
      // Where no work is known, a refused call means that no agent is there.
      const refusal_reason why = at.why_missing();
      const bool has_no_agent = why == refusal_reason::refused || why == refusal_reason::leaving;
      if (at.agent() != nullptr || (has_no_agent && unheard.count(key) == 0)) continue;
      given.untold.add([&name = at.name] { return member_name{"", 0, "", name}; });
    }
    given.may_go_on = given.untold.count > (config_.majority ? listed.facts.members / 2 : 0);
  }

  void release_all() {
    const leaving why{leave_reason::job_stopped};
    table_.send_to([](const peer& each) { return !each.is_released; }, release{why, *asker_});
    table_.for_each([](peer& each) { each.is_released = each.is_attached(); });
  }

 private:
  std::set<std::string> hosts_that_may_work() const {
    std::set<std::string> keys;
    for (const known_round& round : rounds_.history.rounds()) {
      for (std::size_t i = 0; !round.has_ended && i < round.stopped.size(); ++i) {
        if (!round.stopped[i]) keys.insert(dialled_host(round.list->entries->items[i].address));
      }
    }
    return keys;
  }

  const config& config_;
  peer_table& table_;
  round_driver& rounds_;
  next_wakeup& wake_;
  std::optional<member_name> asker_;
  time_point waits_until_ = never;
};

}  // namespace roster::detail::protocol
