#pragma once

#include <cstdint>

namespace roster::detail::protocol {

/// Why a listed member is not ready at a leader.
enum class refusal_reason : std::uint32_t {
  // What the leader sees for itself.
  untried = 0,
  closed = 1,
  refused = 2,
  silent = 3,
  mute = 4,  // It takes the connection, and says nothing.
  unknown_name = 5,
  not_roster = 6,
  another_secret = 7,
  another_version = 8,
  stopping = 9,        // It follows, but still has work from its last round.
  second_claim = 10,   // It follows, but another process has the task that it wants.
  yet_to_accept = 11,  // It follows, but has not answered the proposal.
  checking = 12,       // It follows, but its check has not ended.
  set_aside = 13,      // It follows, but has failed its check.

  // What a member answers.
  probed = 20,
  taken = 21,  // This leader has already called the process at another address.
  leaving = 22,
  led_by_another = 23,
  elsewhere = 24,  // The process is a task that is not at this address.
  another_list = 25,
  other_settings = 26,
  another_job = 27,
  another_command = 28,
  concluded = 29,
  running = 30,
  unlisted_leader = 31,
  unverified_leader = 32,
};

/// Whether somebody else has this port, so that a member on the host would have taken the next.
constexpr bool is_stranger(refusal_reason why) {
  switch (why) {
    case refusal_reason::mute:
    case refusal_reason::not_roster:
    case refusal_reason::another_secret:
    case refusal_reason::another_version:
    case refusal_reason::taken:
    case refusal_reason::elsewhere:
    case refusal_reason::another_list:
    case refusal_reason::other_settings:
    case refusal_reason::another_job:
    case refusal_reason::another_command:
      return true;
    default:
      return false;
  }
}

/// Whether another leader might get through to the member.
constexpr bool is_out_of_reach(refusal_reason why) {
  switch (why) {
    case refusal_reason::closed:
    case refusal_reason::refused:
    case refusal_reason::silent:
    case refusal_reason::mute:
    case refusal_reason::unknown_name:
    case refusal_reason::led_by_another:
    case refusal_reason::unlisted_leader:
    case refusal_reason::unverified_leader:
      return true;
    default:
      return false;
  }
}

/// Of several ports of one host, a user is told about the one with the highest value.
constexpr int interest_of(refusal_reason why) {
  switch (why) {
    case refusal_reason::untried:
    case refusal_reason::probed:
    case refusal_reason::closed:
    case refusal_reason::taken:
      return 0;
    case refusal_reason::refused:
      return 1;
    case refusal_reason::silent:
    case refusal_reason::unknown_name:
      return 2;
    case refusal_reason::concluded:
    case refusal_reason::running:
      return 5;
    default:
      return is_stranger(why) ? 4 : 3;
  }
}

}  // namespace roster::detail::protocol
