#pragma once

#include <poll.h>

#include <algorithm>
#include <chrono>
#include <cstddef>

#include <roster/context.hpp>

namespace roster::detail {

/// Waits for any of `count` descriptors, a signal's handler, or `until`.
inline void poll_until(pollfd* wanted, std::size_t count, clock::time_point until) {
  const auto left =
      std::min<clock::duration>(time_left(clock::now(), until), std::chrono::hours{1});
  ::poll(wanted, count,
         static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count()));
}

}  // namespace roster::detail
