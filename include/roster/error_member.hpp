#pragma once

#include <cstdint>
#include <string>

namespace roster {

/// What a member of a meeting has done, or failed to do. Later releases may add values.
enum class member_fault {
  missing,      ///< It has not come to the meeting.
  busy,         ///< It is in touch, but has yet to call the collective, `finish` or `next_round`.
  left,         ///< It has said that it is leaving.
  gone,         ///< Its connection has closed, as when it is killed.
  silent,       ///< It has not been heard for the heartbeat timeout.
  timed_out,    ///< Its own deadline has passed in a collective, or in `finish`.
  ended_round,  ///< It has ended the round for a reason of its own.
};

/// A member that an error is about.
struct error_member {
  member_fault fault;      ///< Why it is named.
  std::string job;         ///< Its task's job; empty if it has no task, as a spare has none.
  std::int32_t index = 0;  ///< Its task's index: in the round that has ended, or else as listed.
  std::string host;        ///< Its host's name or IP address.
};

}  // namespace roster
