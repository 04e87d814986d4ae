#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <roster/limits.hpp>
#include <roster/meeting/detail/state/peer_table.hpp>

namespace roster::detail::protocol {

/// Which ports a leader calls, and when.
class dial_scheduler {
 public:
  dial_scheduler(const config& own, peer_table& table) : config_{own}, table_{table} {}

  /// Calls the ports that are due, where `may_call(host)` agrees, with `invite_for(peer)`. Returns
  /// when the next one is due.
  template <class MayCall, class InviteFor>
  time_point place_calls(time_point now, MayCall may_call, InviteFor invite_for) {
    peer_table::host_map& hosts = table_.hosts();
    time_point next = never;
    widen_window(now);
    bool had_room = table_.calling() < window_;
    auto turn = first_to_call();
    for (std::size_t left = hosts.size(); left > 0; --left, ++turn) {
      if (turn == hosts.end()) turn = hosts.begin();
      host& at = turn->second;
      const std::size_t ports = ports_to_call(at);
      for (peer& each : at.peers) {
        if (each.state != link_state::idle) continue;
        if (each.offset >= ports) {
          each.last_refusal = {refusal_reason::closed};
          each.due = {};
          each.failures = 0;
        } else if (!may_call(at)) {
          continue;
        } else if (each.due > now) {
          next = std::min(next, each.due);
        } else if (table_.calling() < window_) {
          const bool was_slow =
              each.why() == refusal_reason::silent || each.why() == refusal_reason::mute;
          table_.dial(each, invite_for(each),
                      after(now, timing::dial_timeout(was_slow ? each.failures : 0)));
        } else {
          if (std::exchange(had_room, false)) next_in_turn_ = turn->first;
          calls_wait_ = true;
          if (window_ < most_calls_at_once) next = std::min(next, std::max(widens_at_, now));
        }
      }
    }
    return next;
  }

  /// Ends a peer's link, and sets the time of its next call.
  void drop(peer& each, refusal why, time_point now) {
    if (each.is_refusing(refusal_reason::running) && why.why != refusal_reason::running) {
      doubt_lower_ports(each, now);
    }
    const bool is_probed = why.why == refusal_reason::probed;
    // The process beside this one may be about to start a short job.
    const bool is_settled =
        why.why == refusal_reason::running || (is_probed && !each.at->likely_own);
    const duration longest = leisurely_ || is_settled
                                 ? timing::leisurely_redial
                                 : timing::longest_redial(table_.hosts().size());
    const duration pause = is_probed ? longest : timing::redial_pause(each.failures, longest);
    table_.drop(each, std::move(why));
    each.due = after(now, pause);
  }

  /// Has every port that is not in use called at once. With `afresh`, as if for the first time.
  void call_again(time_point now, bool afresh = false) {
    table_.for_each([now, afresh](peer& each) {
      if (each.state != link_state::idle) return;
      if (afresh || each.why() == refusal_reason::probed) each.last_refusal = {};
      each.due = now;
      each.failures = 0;
    });
  }

  /// Slows the calls down, as when nobody is waiting for them.
  void set_leisurely(bool leisurely) { leisurely_ = leisurely; }

  /// Also calls the ports behind members that are running, up to `offset`.
  void look_behind_running(std::uint16_t offset) { behind_running_ = offset; }

  /// Also calls the ports behind all members of a follower's host, since a place in a running job
  /// is vacant only if no process there has it.
  void look_for_vacancies(bool looks) { looks_for_vacancies_ = looks; }

 private:
  // A flat network's table of neighbours has 1,024 entries by default.
  static constexpr std::size_t most_calls_at_once = 512;

  // A member that has gone from its port may have moved to one that was free, or a stranger's.
  static void doubt_lower_ports(const peer& vacated, time_point now) {
    for (peer& each : vacated.at->peers) {
      const bool may_be_free = each.why() == refusal_reason::refused || is_stranger(each.why());
      if (each.offset >= vacated.offset || each.is_attached() || !may_be_free) continue;
      each.last_refusal = {};
      if (each.state == link_state::idle) each.due = now;
    }
  }

  // Each leader begins at its own host, so that rivals soon hear of each other. It goes on from
  // where its window last filled, or hosts that refuse would keep the rest from being called, and
  // those would all begin to lead.
  peer_table::host_map::iterator first_to_call() {
    peer_table::host_map& hosts = table_.hosts();
    if (next_in_turn_) return hosts.lower_bound(*next_in_turn_);
    return std::find_if(hosts.begin(), hosts.end(),
                        [](const auto& each) { return each.second.likely_own; });
  }

  // A leader begins with few calls at once, since on busy machines many may have begun to lead.
  // The window is filled only once a tick, so it must widen even if all calls are answered by then.
  void widen_window(time_point now) {
    if (now < widens_at_ || !std::exchange(calls_wait_, false)) return;
    window_ = std::min(2 * window_, most_calls_at_once);
    widens_at_ = after(now, timing::window_doubling);
  }

  // The offset after the last port that passes.
  template <class Test>
  static std::uint16_t end_of(const host& at, Test test) {
    const auto last = std::find_if(at.peers.rbegin(), at.peers.rend(), test);
    return static_cast<std::uint16_t>(at.peers.rend() - last);
  }

  // The lowest ports, until there is one that no stranger has for each member of the host.
  std::size_t ports_to_call(host& at) const {
    std::size_t wanted = config_.by_host ? 1 : std::max<std::size_t>(at.entries.size(), 1);
    const auto is_attached = [](const peer& each) { return each.is_attached(); };
    const std::size_t attached = at.count_followers();
    const bool looks_further = looks_for_vacancies_ && attached != 0;
    // A port that is not called is forgotten, and with it the place that its member holds.
    const auto runs = [](const peer& each) { return each.is_refusing(refusal_reason::running); };
    const std::uint16_t fewest = config_.single_round ? end_of(at, runs) : 0;
    if (attached >= wanted && !looks_further) return fewest;
    const std::size_t most = std::min<std::size_t>(limits::members_per_host, 65536U - config_.port);
    std::uint16_t ports = looks_further ? std::max(fewest, end_of(at, is_attached)) : 0;
    for (; wanted > 0 && ports < most; ++ports) {
      if (at.peers.size() == ports) at.peers.push_back({&at, ports});
      const peer& each = at.peers[ports];
      const bool hides_us = ports < behind_running_ && runs(each);
      if (!is_stranger(each.why()) && !hides_us) --wanted;
    }
    return std::max(ports, fewest);
  }

  const config& config_;
  peer_table& table_;
  std::size_t window_ = 8;
  time_point widens_at_{};
  bool calls_wait_ = false;                  // For room in the window, since it was last widened.
  std::optional<std::string> next_in_turn_;  // A host's key, which may have gone since.
  bool leisurely_ = false;
  bool looks_for_vacancies_ = false;
  std::uint16_t behind_running_ = 0;
};

}  // namespace roster::detail::protocol
