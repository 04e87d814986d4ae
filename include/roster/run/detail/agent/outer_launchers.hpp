#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <roster/ops/job_variables.hpp>

// A launcher that starts the agents counts agents. Frameworks read its variables as the worker's.
namespace roster::detail {

/// Where a worker stands in its job.
struct worker_place {
  std::int32_t rank = 0;
  std::int32_t world_size = 0;
  std::int32_t local_rank = 0;
  std::int32_t local_size = 0;
  std::int32_t host_rank = 0;
};

/// One launcher's variables by their meaning. Each field is a list of names, separated by spaces.
struct launcher_variables {
  std::string_view rank;
  std::string_view world_size;
  std::string_view local_rank{};
  std::string_view local_size{};
  std::string_view host_rank{};
  /// Those that cannot be told anew: a layout of the whole job, or a channel to the launcher.
  std::string_view others{};
};

inline constexpr launcher_variables outer_launchers[] = {
    {"SLURM_PROCID", "SLURM_NTASKS SLURM_NPROCS", "SLURM_LOCALID", "SLURM_NTASKS_PER_NODE",
     "SLURM_NODEID",
     "SLURM_STEP_NUM_TASKS SLURM_STEP_TASKS_PER_NODE SLURM_TASKS_PER_NODE SLURM_GTIDS "
     "SLURM_TASK_PID"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_RANK OMPI_COMM_WORLD_NODE_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", "",
     "OMPI_MCA_ess_base_vpid OMPI_MCA_orte_ess_vpid OMPI_MCA_orte_ess_node_rank "
     "OMPI_MCA_orte_ess_num_procs OMPI_APP_CTX_NUM_PROCS"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID PMI_LOCAL_RANK", "MPI_LOCALNRANKS PMI_LOCAL_SIZE", "",
     "PMI_FD PMI_PORT PMI_ID"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
     "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"PALS_RANKID", "", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", "PALS_NODEID"},
    {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", "JSM_NAMESPACE_LOCAL_RANK",
     "JSM_NAMESPACE_LOCAL_SIZE"},
    {"HOROVOD_RANK", "HOROVOD_SIZE", "HOROVOD_LOCAL_RANK", "HOROVOD_LOCAL_SIZE",
     "HOROVOD_CROSS_RANK"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID"},
};

/// Each numbers the agent, and has no variable for the size beside it that could be corrected too.
inline constexpr const char* lone_rank_variables[] = {"PMIX_RANK", "JOB_COMPLETION_INDEX"};

/// Corrects one launcher's variables, unless they are true of the worker already. Only those that
/// are set get a value. A worker without a place has none of them.
inline void correct_launcher(const launcher_variables& names,
                             const std::optional<worker_place>& own, const context& ctx,
                             std::vector<job_variable>& changes) {
  std::vector<job_variable> wanted;
  bool differs = !own;
  const auto tell = [&](std::string_view list, std::int32_t worker_place::*number) {
    while (!list.empty()) {
      const std::string name{take_field(list, " ")};
      const auto old = ctx.env(name);
      if (!old) continue;
      wanted.push_back({name, own ? std::optional{cat(*own.*number)} : std::nullopt});
      differs = differs || wanted.back().value != old;
    }
  };
  tell(names.rank, &worker_place::rank);
  tell(names.world_size, &worker_place::world_size);
  tell(names.local_rank, &worker_place::local_rank);
  tell(names.local_size, &worker_place::local_size);
  tell(names.host_rank, &worker_place::host_rank);
  if (wanted.empty() || !differs) return;
  changes.insert(changes.end(), wanted.begin(), wanted.end());
  for (std::string_view list = names.others; !list.empty();) {
    changes.push_back({std::string{take_field(list, " ")}, std::nullopt});
  }
}

/// What must change for no launcher's variable to describe the agent as if it were the worker.
inline std::vector<job_variable> outer_launcher_variables(const std::optional<worker_place>& own,
                                                          const context& ctx) {
  std::vector<job_variable> changes;
  for (const launcher_variables& each : outer_launchers) correct_launcher(each, own, ctx, changes);
  const bool is_alone_on_host = own && own->local_size == 1;
  for (const char* name : lone_rank_variables) {
    const auto old = ctx.env(name);
    if (old && (!is_alone_on_host || *old != cat(own->rank)))
      changes.push_back({name, std::nullopt});
  }
  if (!is_alone_on_host) {
    changes.push_back({lsf_task_variable, std::nullopt});
    // The agent has started these workers, and a torchrun among them must not multiply them.
    changes.push_back({"PET_NPROC_PER_NODE", std::nullopt});
  }
  return changes;
}

}  // namespace roster::detail
