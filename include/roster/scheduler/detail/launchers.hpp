#pragma once

#include <string>
#include <string_view>

#include <roster/resolution.hpp>

namespace roster::detail {

/// One kind of program that starts processes, and tells each its rank through variables.
struct launcher_kind {
  /// For messages.
  std::string_view name;
  /// Holds the rank. No two kinds share it, so it is what identifies one.
  std::string_view rank_variable;
  /// Holds the number of processes. Without one, the rank is an index within one job.
  std::string_view size_variable{};
  /// Where shells and roster set the same two variables: one that only this launcher sets.
  std::string_view proof_variable{};
  /// Whether a launch of one process is how it gives out a shell, and so says nothing.
  bool lone_process_is_a_shell = false;
};

/// Innermost first: torchrun may run under MPI, MPI under Slurm, and any of them in a pod.
inline constexpr launcher_kind launcher_kinds[] = {
    {"torchrun", "RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID"},
    {"Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MPICH", "PMI_RANK", "PMI_SIZE"},
    {"Slurm", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {}, true},
    {"an Indexed Job", "JOB_COMPLETION_INDEX"},
};

constexpr launcher_kind launcher_with(std::string_view rank_variable) {
  for (const launcher_kind& each : launcher_kinds) {
    if (each.rank_variable == rank_variable) return each;
  }
  return {};
}

/// Records that a source has itself taken a launcher's rank into account.
inline void mark_rank_as_heard(resolution& found, std::string_view rank_variable) {
  found.set_launcher(std::string{launcher_with(rank_variable).name});
  found.set_rank_variable(std::string{rank_variable});
}

inline bool has_heard_rank(const resolution& found, std::string_view rank_variable) {
  if (!found.rank_variable().empty()) return found.rank_variable() == rank_variable;
  // A policy written before `rank_variable` could give only the name.
  return found.launcher() == launcher_with(rank_variable).name;
}

}  // namespace roster::detail
