#pragma once

#include <string>

#include <roster/context.hpp>

namespace roster::net {

/// How an attempt to connect ended.
enum class probe_outcome {
  connected,     ///< Something accepted the connection.
  unknown_name,  ///< The host's name could not be looked up.
  refused,       ///< The host answered that nothing listens there.
  timed_out,     ///< Nothing answered, as when a firewall drops packets.
  unreachable,   ///< There is no route, or the system refused.
};

/// One attempt to connect.
struct probe_result {
  probe_outcome outcome = probe_outcome::timed_out;  ///< How it ended.
  clock::duration elapsed{};                         ///< How long it took.
  std::string detail{};                              ///< The failure in words; else empty.
};

}  // namespace roster::net
