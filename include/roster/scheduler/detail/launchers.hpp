#pragma once

#include <string_view>

#include <roster/context.hpp>
#include <roster/detail/text.hpp>

namespace roster::detail {

/// What a launcher's rank counts.
enum class rank_scope : unsigned char {
  cluster,  ///< The tasks of all jobs, in rank order.
  job,      ///< The tasks of one job.
  node,     ///< The hosts.
};

/// One kind of program that starts processes, and tells each its rank through variables.
struct launcher_kind {
  /// For messages.
  std::string_view name;
  /// Holds the rank. No two launchers share it, so it is what identifies one.
  std::string_view rank_variable;
  /// Holds the number of ranks, if the launcher says it.
  std::string_view size_variable{};
  /// Holds the number of processes on this host, if the launcher says it.
  std::string_view local_size_variable{};
  rank_scope scope = rank_scope::cluster;
  /// A variable that only this launcher sets, for when shells and roster also set its rank and size
  /// variables.
  std::string_view proof_variable{};
  /// Whether the variables, though set, are to be believed; null for always.
  bool (*applies)(const context&) = nullptr;
};

/// Kubeflow gives each pod its own number in `RANK`, but counts processes in `WORLD_SIZE`. torchrun
/// and roster, which set the same variables for a process, set the local ones too.
inline bool ranks_count_pods(const context& ctx) {
  if (ctx.env("LOCAL_RANK") || ctx.env("LOCAL_WORLD_SIZE") || ctx.env("TORCHELASTIC_RUN_ID")) {
    return false;
  }
  const auto processes = parse_index(ctx.env("WORLD_SIZE").value_or("")).value_or(0);
  const auto pods = parse_index(ctx.env("PET_NNODES").value_or("")).value_or(0);
  return pods > 0 && processes > pods && processes % pods == 0 &&
         ctx.env("RANK") == ctx.env("PET_NODE_RANK");
}

/// A step of one task is how Slurm gives out a shell, and so says nothing.
inline bool is_step_of_several(const context& ctx) {
  const auto number = [&ctx](const char* name) { return parse_index(trim(*ctx.env(name))); };
  return number("SLURM_STEP_NUM_TASKS") != 1 || number("SLURM_PROCID") != 0;
}

/// PALS has no size of its own, but at some sites sets MPICH's variables too.
inline bool pmi_is_pals(const context& ctx) {
  return !ctx.env("PMI_RANK") || ctx.env("PMI_RANK") == ctx.env("PALS_RANKID");
}

/// Innermost first: torchrun may run under MPI, MPI under Slurm, and any of them in a pod.
inline constexpr launcher_kind launcher_kinds[] = {
    {"a PyTorchJob", "PET_NODE_RANK", "PET_NNODES", {}, rank_scope::node, {}, ranks_count_pods},
    {"torchrun", "RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", rank_scope::cluster,
     "TORCHELASTIC_RUN_ID"},
    {"Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PALS", "PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_SIZE", rank_scope::cluster, {}, pmi_is_pals},
    {"MPICH", "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS"},
    {"PALS", "PALS_RANKID", {}, "PALS_LOCAL_SIZE"},
    {"jsrun", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", "JSM_NAMESPACE_LOCAL_SIZE"},
    {"Slurm",
     "SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     {},
     rank_scope::cluster,
     {},
     is_step_of_several},
    {"an Indexed Job", "JOB_COMPLETION_INDEX", {}, {}, rank_scope::job},
};

/// LSF's blaunch numbers its tasks from 1 in the order in which it starts them. That need not be
/// the order of the slots, so the number is used only if nothing else identifies the task.
inline constexpr const char* lsf_task_variable = "LSF_PM_TASKID";

constexpr launcher_kind launcher_with(std::string_view rank_variable) {
  for (const launcher_kind& each : launcher_kinds) {
    if (each.rank_variable == rank_variable) return each;
  }
  return {};
}

}  // namespace roster::detail
