#pragma once

#include <functional>
#include <optional>
#include <string>

#include <roster/context.hpp>

namespace roster {

/// Word from the platform that this machine is going to end.
struct end_notice {
  std::string cause;     ///< A short noun phrase, such as `preemption`.
  clock::time_point at;  ///< The earliest moment of the end; now, if no time is promised.
};

/// Says whether this machine has a notice now; `errc::absent` on another platform. It is called
/// about once a second, by one thread at a time. A policy offers one with a member
/// `notice_reader notices() const`, and must share nothing with it that is not thread-safe.
///
/// An empty optional withdraws any earlier notice. An error changes nothing, but the agent warns
/// once if errors last for 10 s. Give the same future `at` for as long as the event stays the same,
/// since a later one is a postponement. Return soon, and always when the context ends.
using notice_reader = std::function<result<std::optional<end_notice>>(const context&)>;

}  // namespace roster
