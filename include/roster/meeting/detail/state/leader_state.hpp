#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <roster/meeting/detail/state/aside_watch.hpp>
#include <roster/meeting/detail/state/handover.hpp>
#include <roster/meeting/detail/state/inviter.hpp>
#include <roster/meeting/detail/state/readmission.hpp>
#include <roster/meeting/detail/state/request_handler.hpp>
#include <roster/meeting/detail/state/round_driver.hpp>
#include <roster/meeting/detail/state/status_sender.hpp>
#include <roster/meeting/detail/state/surveyor.hpp>

namespace roster::detail::protocol {

/// What a process brings to each of its turns as leader.
struct leader_identity {
  ballot from;
  std::uint64_t token = 0;
  std::uint16_t port_offset = 0;
  time_point granted_before = long_ago;  // The latest deadline of its earlier turns.
  std::uint32_t seed = 0;
  time_point has_waited_until = long_ago;  // So long, it may ask for a running job's list at once.
};

/// What a leader knows. Its `leader_inbox` adds the news, and the `leader` decides what follows.
struct leader_state {
  // A listing that lacks a follower may be out of date, and so may the next. But the follower may
  // also have been taken off it, and a healthy job must leave its source alone.
  static constexpr int most_rereads = 3;

  leader_state(const config& own, const leader_identity& self, outbox& sent, time_point now)
      : out{sent},
        table{own, out},
        rounds{own, self.from.leader, table, wake, out, self.granted_before},
        succession{own, self.from.term, self.seed},
        restarted{self.has_waited_until},
        calls{own, self.token, self.port_offset, table, rounds, restarted},
        statuses{table, wake, out, now},
        requests{own, table, rounds, wake, out},
        surveys{table, rounds, wake, out},
        asides{table, rounds, wake, out} {}

  outbox& out;
  next_wakeup wake;
  peer_table table;
  round_driver rounds;
  handover succession;
  readmission restarted;
  inviter calls;
  status_sender statuses;
  request_handler requests;
  surveyor surveys;
  aside_watch asides;

  shared_listing listing;
  shared_listing next_listing;  // Held back while a proposal is out.
  int rereads_left = 0;
  bool has_resigned = false;
  bool has_changed = false;        // Since the spares were last reviewed.
  bool awaits_heartbeats = false;  // Before a late spare can be given the list.

  bool is_confirmed() const { return calls.own_link() != 0; }
  bool is_running() const { return rounds.current() == phase::running; }

  void changed(time_point now) {
    has_changed = true;
    wake.by(now);
    statuses.mark_stale();
  }

  void lose(peer& each, refusal why, time_point now) {
    if (each.is_attached()) {
      const bool is_spare = each.voted != vote::not_asked && each.assigned.empty();
      if (is_spare && !each.is_leaving && is_running()) witness_count::note_lost_spare(each);
      if (each.has_work()) rounds.history.wait_until(each.beats.granted_until);
      has_resigned = has_resigned || each.link == calls.own_link();
      rounds.lose(each, why.why == refusal_reason::silent ? stop_cause::silent : stop_cause::gone,
                  now);
    }
    calls.dialler.drop(each, std::move(why), now);
    changed(now);
  }

  void adopt_listing() {
    if (!next_listing) return;
    listing = std::exchange(next_listing, nullptr);
    const std::size_t unlisted_before = count_unlisted_followers();
    table.set_listing(*listing);
    const std::size_t unlisted = count_unlisted_followers();
    if (unlisted == 0) rereads_left = 0;
    if (unlisted > unlisted_before) rereads_left = most_rereads;
  }

 private:
  std::size_t count_unlisted_followers() const {
    return table.count([](const peer& p) { return p.is_attached() && p.at->entries.empty(); });
  }
};

}  // namespace roster::detail::protocol
