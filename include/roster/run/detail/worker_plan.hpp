#pragma once

#include <string>
#include <vector>

#include <roster/os/command.hpp>

namespace roster::detail {

/// One process of a round.
struct worker_plan {
  std::string label;                 ///< `3` for rank 3, or `ps:0` for a task with no rank.
  bool ranked = true;                ///< Whether the job's success waits for it.
  os::command command{};             ///< What it runs. `output_limit` does not apply.
  std::vector<std::string> unset{};  ///< Variables that it must not have.
};

}  // namespace roster::detail
