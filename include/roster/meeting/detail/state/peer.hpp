#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <roster/meeting/detail/state/outbox.hpp>
#include <roster/meeting/detail/state/timing.hpp>

namespace roster::detail::protocol {

struct host;

enum class link_state : unsigned char { idle, dialling, connected, attached };

/// A follower's part in the leader's present proposal or round.
enum class vote : unsigned char {
  not_asked,
  announced,  // A late spare, which is asked once the other witnesses have heard that they are
              // more.
  asked,
  accepted,
};

/// What a leader and one follower have said in their heartbeats.
struct heartbeat_record {
  stamp last_stamp = 0;  // The follower's.
  time_point stamp_came_at = long_ago;
  bool is_asked = false;              // For a promise.
  time_point promised_at = long_ago;  // When the leader asked for the last one that was given.
  time_point granted_until = long_ago;
};

/// A leader's view of one port of one host. Members that share a host take the lowest free ports
/// from the meeting's own up.
struct peer {
  host* at = nullptr;
  std::uint16_t offset = 0;  // Above the meeting's port.
  link_state state = link_state::idle;
  link_id link = 0;
  time_point due{};  // For the next call, or for a word from the other end.

  // While it does not follow.
  refusal last_refusal{};
  std::uint32_t failures = 0;

  // While it follows.
  invite_ok member{};  // Its rounds are kept up to date.
  std::optional<ready> readiness{};
  bool is_leaving = false;
  heartbeat_record beats{};
  vote voted = vote::not_asked;
  positions assigned{};  // In the present proposal or round; none for a spare.
  bool owes_stop_ok = false;
  bool has_result = false;
  bool has_status = false;
  bool is_released = false;
  std::string end_cause{};  // Of the notice that its machine has; empty if it has none.
  time_point ends_at = never;
  check_result check{};
  std::optional<aside_reason> blamed_for{};
  time_point blamed_until = long_ago;
  stamp announced = 0;  // The last occasion on which it was said to be set aside.

  void take(const blame& told, time_point now) {
    blamed_for = told.why;
    blamed_until = after(now, told.lasts);
  }

  /// Null unless it is to do without a rank, if the job can do without it.
  const aside_reason* why_aside() const {
    return check.fault ? &*check.fault : blamed_for ? &*blamed_for : nullptr;
  }

  bool has_passed_check() const { return !check.fault && check.state != check_state::first; }

  /// Whether a round may start with it, as far as its check goes.
  bool is_fit() const { return !check.fault && check.state == check_state::done; }

  bool has_notice() const { return !end_cause.empty(); }
  refusal_reason why() const { return last_refusal.why; }
  bool is_attached() const { return state == link_state::attached; }
  bool is_refusing(refusal_reason reason) const { return !is_attached() && why() == reason; }

  bool lacks_listing() const {
    return is_refusing(refusal_reason::another_list) ||
           is_refusing(refusal_reason::unlisted_leader) ||
           is_refusing(refusal_reason::unverified_leader);
  }

  /// Whether the host's members are found at lower ports, so that this one is left alone.
  bool is_uncalled() const {
    return state == link_state::idle && why() == refusal_reason::closed && failures == 0;
  }

  /// Whether it could be in a new list now.
  bool is_available() const { return is_attached() && readiness && !is_leaving; }

  /// Whether work of its last round may still run, so that it needs its deadline renewed.
  bool has_work() const { return is_attached() && !readiness && member.started; }

  /// What it has said of a round, or null.
  const past_round* part_in(const round_id& id) const {
    if (member.accepted && member.accepted->id == id) return &*member.accepted;
    return member.started && member.started->id == id ? &*member.started : nullptr;
  }

  /// Whether it has said that it has a place in a round, which a spare has not.
  bool is_member_of(const round_id& id) const {
    const past_round* part = part_in(id);
    return part != nullptr && !part->own.empty();
  }
};

/// A host that a leader calls.
struct host {
  std::string name;
  std::vector<std::size_t> entries;  // In the listing.
  std::vector<offer> offers;
  std::vector<peer> peers;
  bool likely_own = false;
  bool was_in_round = false;  // Then it is called even if it is no longer listed.
  bool is_rereading = false;  // A member has refused for want of a newer listing, and not followed.
  std::vector<incarnation> lost_spares;  // Of the running round, which have gone without a word.
  std::optional<leaving> left{};         // What its last agent said, if that has left.

  void forget_spare(incarnation who) {
    lost_spares.erase(std::remove(lost_spares.begin(), lost_spares.end(), who), lost_spares.end());
  }

  /// Where members are hosts: the agent that follows, or null.
  const peer* agent() const {
    const auto is_attached = [](const peer& each) { return each.is_attached(); };
    const auto found = std::find_if(peers.begin(), peers.end(), is_attached);
    return found == peers.end() ? nullptr : &*found;
  }

  /// Whether its agent does not follow, but may be about to.
  bool may_follow_soon() const {
    const auto may_follow = [](const peer& each) {
      const refusal_reason why = each.why();
      const bool has_just_hung_up = why == refusal_reason::closed && each.failures == 1;
      return has_just_hung_up || each.lacks_listing() || why == refusal_reason::untried ||
             why == refusal_reason::probed || why == refusal_reason::led_by_another ||
             why == refusal_reason::running;
    };
    return agent() == nullptr && std::any_of(peers.begin(), peers.end(), may_follow);
  }

  /// The most informative reason for which nobody follows from here.
  refusal_reason why_missing() const {
    refusal_reason why = refusal_reason::untried;
    for (const peer& each : peers) {
      if (!each.is_uncalled() && interest_of(each.why()) >= interest_of(why)) why = each.why();
    }
    return why;
  }

  std::size_t count_followers() const {
    const auto is_attached = [](const peer& each) { return each.is_attached(); };
    return static_cast<std::size_t>(std::count_if(peers.begin(), peers.end(), is_attached));
  }

  std::set<std::uint16_t> offered_ports() const {
    std::set<std::uint16_t> ports;
    for (const offer& each : offers) ports.insert(each.port);
    return ports;
  }
};

}  // namespace roster::detail::protocol
