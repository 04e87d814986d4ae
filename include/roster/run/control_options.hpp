#pragma once

#include <string>

namespace roster {

/// Which of this host's jobs to ask or tell. If it has only one, nothing need be given.
struct control_options {
  /// The job's run id. By default the environment's, as for `meet_options`.
  std::string run_id{};
  /// The process id of the job's agent, or 0. It tells apart jobs that have no run id.
  int pid = 0;
};

}  // namespace roster
