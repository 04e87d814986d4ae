#pragma once

#include <chrono>
#include <cstddef>

#include <roster/context.hpp>

namespace roster::net {

/// How requests are paced and repeated. Every delay has jitter, and the deadline ends them all.
struct retry_policy {
  /// The pause after a first failure; it doubles with each further one.
  clock::duration first_delay = std::chrono::milliseconds{100};
  /// The first pause after a rate limit. No other request is sent during it.
  clock::duration rate_limit_delay = std::chrono::seconds{1};
  /// Where the doubling stops.
  clock::duration longest_delay = std::chrono::seconds{12};
  /// An attempt that takes longer is given up and repeated.
  clock::duration attempt_timeout = std::chrono::seconds{30};
  /// How many times to try a server that cannot be connected to. Other temporary faults have no
  /// such limit.
  int connect_attempts = 6;
  /// Requests in flight at once.
  std::size_t concurrency = 32;
};

}  // namespace roster::net
