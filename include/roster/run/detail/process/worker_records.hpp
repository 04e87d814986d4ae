#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include <roster/run/detail/output/last_lines.hpp>

// What a `worker_group` knows of a round's workers.
namespace roster::detail {

struct started_worker {
  std::string label;  ///< That of its plan.
  bool ranked;        ///< Likewise.
  pid_t id;
  bool running = true;
  bool has_succeeded = false;  ///< It has exited with 0 before any signal to stop.
  last_output output{};        ///< Once it has ended.

  /// If it is `ranked`.
  std::int32_t rank() const { return parse_index(label).value_or(0); }
};

/// A worker that ended badly.
struct failed_worker {
  std::string label;       ///< That of its plan.
  int status = 0;          ///< Its exit status; -1 after a signal.
  int signal = 0;          ///< The signal that ended it, or 0.
  last_output output{};    ///< As it was then.
  bool ranked = true;      ///< That of its plan.
  std::size_t number = 0;  ///< Among the round's plans.
};

}  // namespace roster::detail
