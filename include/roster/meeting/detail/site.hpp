#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <roster/detail/rank.hpp>
#include <roster/detail/time.hpp>
#include <roster/meeting/detail/outbox.hpp>

namespace roster::detail::protocol {

struct site;

/// A leader's view of one port of one host. Members that share a host take the lowest free ports
/// from the meeting's own up; those are its doors.
struct line {
  enum class state : unsigned char { idle, dialling, connected, attached };

  site* at = nullptr;
  std::uint16_t door = 0;
  state now = state::idle;
  link_id link = 0;
  time_point due{};  // For the next call, or for a word from the other end.
  absence why = absence::untried;
  std::uint32_t failures = 0;

  present member{};
  std::optional<join> joined{};
  bool seated = false;
  bool answered = false;  // To the proposal, by finishing the round, or to the verdict.
  bool informed = false;  // Of the latest standing.

  bool attached() const { return now == state::attached; }
};

/// A host that a leader calls.
struct site {
  std::string host;
  std::vector<std::size_t> places;  // In the agenda.
  std::vector<offer> offers;
  std::vector<line> lines;
  bool likely_own = false;

  incarnation former = 0;  // The host's member in the last round, if it had one.
  std::uint16_t former_door = 0;
  bool former_has_stopped = true;

  /// Whoever answers at the door of the last round's member shows whether that one still runs.
  void note_answer(std::uint16_t door, incarnation who, bool may_have_workers) {
    if (who == former ? !may_have_workers : door == former_door) former_has_stopped = true;
  }

  bool has_ranks() const {
    return std::any_of(offers.begin(), offers.end(),
                       [](const offer& o) { return has_rank(o.job); });
  }
};

/// Whether somebody else has this door, so that a member on the host would have taken the next.
constexpr bool is_stranger(absence why) {
  return why == absence::mute || why == absence::taken ||
         (why >= absence::not_roster && why <= absence::another_version);
}

}  // namespace roster::detail::protocol
