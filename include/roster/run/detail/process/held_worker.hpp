#pragma once

#include <sys/types.h>

#include <cstddef>
#include <map>

#include <roster/run/detail/process/worker_streams.hpp>

namespace roster::detail {

/// A process that was started ahead of its round, with the streams that it will have as a worker.
/// What it writes stays in them until then.
struct held_worker {
  pid_t id = 0;
  /// A socket, whose number is the process's last argument. A byte on it says that its round has
  /// begun, and if it closes before that, the process must exit.
  descriptor channel{-1};
  agent_ends ends{};
  stream_choice streams{};
};

/// By their number among a round's workers.
using held_workers = std::map<std::size_t, held_worker>;

}  // namespace roster::detail
