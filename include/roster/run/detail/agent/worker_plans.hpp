#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/ops/job_variables.hpp>
#include <roster/ops/own_interface.hpp>
#include <roster/run/detail/agent/outer_launchers.hpp>
#include <roster/run/detail/process/worker_plan.hpp>

namespace roster::detail {

/// What the hosts have agreed on for one round, as this host sees it.
struct round_plan {
  resolution cluster{};             ///< A task for every process of the job.
  std::vector<task_id> own{};       ///< This host's, the ranked ones in order of rank.
  std::int32_t host_rank = 0;       ///< Among the hosts with ranked tasks; -1 if this has none.
  std::int32_t host_count = 1;      ///< The hosts with ranked tasks.
  std::uint64_t round = 0;          ///< Rises at each start.
  std::uint32_t restarts = 0;       ///< The failures so far.
  std::uint32_t max_restarts = 0;   ///< How many are allowed.
  std::string run_id{};             ///< The job's name, or empty.
  std::string master_addr{};        ///< The coordinator's host; empty for rank 0's.
  std::uint16_t master_port = 0;    ///< The coordinator's port; 0 for rank 0's.
  bool leased = false;              ///< Whether the agent holds credentials for a lease.
  std::uint32_t used_restarts = 0;  ///< Those that count against `max_restarts`.
  std::string role = "default";     ///< This and the rest are those of `run_options`.
  std::vector<std::int32_t> shown_ranks{};
  std::vector<std::int32_t> shown_local_ranks{};
};

/// A worker's place among those of its host that have a rank, or among those that have none.
struct local_place {
  std::int32_t rank = 0;
  std::int32_t size = 0;
};

/// What torchrun sets beyond `job_variables`. The local ranks are given again, because two agents
/// may share an address.
inline std::vector<job_variable> torchrun_variables(const round_plan& plan, std::int32_t rank,
                                                    local_place local) {
  return {{"LOCAL_RANK", cat(local.rank)},
          {"LOCAL_WORLD_SIZE", cat(local.size)},
          {"NODE_RANK", cat(plan.host_rank)},
          {"GROUP_RANK", cat(plan.host_rank)},
          {"GROUP_WORLD_SIZE", cat(plan.host_count)},
          {"ROLE_NAME", plan.role},
          {"ROLE_RANK", cat(rank)},
          {"ROLE_WORLD_SIZE", cat(plan.cluster.world_size().value_or(0))},
          {"TORCHELASTIC_RESTART_COUNT", cat(plan.restarts)},
          {"TORCHELASTIC_MAX_RESTARTS", cat(plan.max_restarts)},
          {"TORCHELASTIC_RUN_ID", plan.run_id.empty() ? "none" : plan.run_id},
          // A rank gets its own as it starts.
          {"TORCHELASTIC_ERROR_FILE", std::nullopt},
          {"TORCHELASTIC_SIGNALS_TO_HANDLE", "SIGTERM,SIGINT,SIGHUP,SIGQUIT"},
          // Rank 0 serves the store, so that every round has an empty one.
          {"TORCHELASTIC_USE_AGENT_STORE", "False"}};
}

/// What is set only where the user has not set it.
inline std::vector<job_variable> default_variables(bool ranked, local_place local) {
  std::vector<job_variable> all{{"PYTHONUNBUFFERED", "1"}, {"PYTHONFAULTHANDLER", "1"}};
  if (ranked) all.push_back({"TORCH_NCCL_ASYNC_ERROR_HANDLING", "1"});
  if (ranked && local.size > 1) {
    all.push_back({"OMP_NUM_THREADS", "1"});
    // Otherwise each worker would take every GPU or, under srun or mpirun, the one of the agent's
    // local rank.
    all.push_back({"JAX_LOCAL_DEVICE_IDS", cat(local.rank)});
  }
  return all;
}

/// The variables that the workers start from: the command's, over the context's.
inline context with_variables_of(const os::command& wanted, const context& ctx) {
  return ctx.with_env([given = wanted.environment, ctx](std::string_view name) {
    auto value = ctx.env(name);
    for (const auto& each : given) {
      if (each.first == name) value = each.second;
    }
    return value;
  });
}

/// Sets or unsets a variable, whatever the plan said of it before.
inline void apply_variable(job_variable variable, worker_plan& worker) {
  auto& set = worker.command.environment;
  auto& unset = worker.unset;
  const auto is_it = [&variable](const auto& each) { return each.first == variable.name; };
  set.erase(std::remove_if(set.begin(), set.end(), is_it), set.end());
  unset.erase(std::remove(unset.begin(), unset.end(), variable.name), unset.end());
  if (variable.value) {
    set.emplace_back(std::move(variable.name), std::move(*variable.value));
  } else {
    unset.push_back(std::move(variable.name));
  }
}

inline void fill_in_local_rank(std::string& word, std::int32_t local_rank) {
  constexpr std::string_view field = "${local_rank}";
  for (std::size_t at = 0; (at = word.find(field, at)) != std::string::npos;) {
    word.replace(at, field.size(), cat(local_rank));
  }
}

/// Makes the plans of one host's workers, one after another.
class worker_planner {
 public:
  worker_planner(const round_plan& plan, const os::command& wanted, const context& ctx)
      : plan_{plan},
        wanted_{wanted},
        loud_{with_variables_of(wanted, ctx)},
        quiet_{loud_.with_log([](log_level, std::string_view) {})},
        seen_{plan.cluster} {
    // Every process is a task here, and hosts may differ in their number.
    seen_.set_tasks_per_node(1);
    if (plan.master_port != 0) options_.master_port = plan.master_port;
    options_.master_addr = plan.master_addr;
    for (const task_id& id : plan.own) ++(has_rank(id.job) ? ranked_ : unranked_).size;
  }

  result<worker_plan> next(const task_id& id) {
    const bool ranked = has_rank(id.job);
    local_place& local = ranked ? ranked_ : unranked_;
    seen_.set_self(id);
    const auto rank = ranked ? seen_.rank() : result<std::int32_t>{0};
    if (!rank) return rank.error();
    if (ranked && local.rank == 0) prepare_for_ranks();
    // Its warnings do not apply here. They are about replacing the coordinator, which is
    // deliberate, and about nested torchruns.
    auto shared = job_variables(seen_, options_, quiet_);
    if (!shared) return shared.error();
    drop_oversized_variables(*shared, is_first_try() && id == plan_.own.front() ? loud_ : quiet_);

    worker_plan worker{ranked ? cat(*rank) : to_string(id), ranked, wanted_};
    for (job_variable& each : *shared) apply_variable(std::move(each), worker);
    for (job_variable& each : torchrun_variables(plan_, *rank, local)) {
      if (!ranked) each.value.reset();
      apply_variable(std::move(each), worker);
    }
    std::optional<worker_place> place;
    if (ranked) place = {*rank, *seen_.world_size(), local.rank, local.size, plan_.host_rank};
    for (job_variable& each : outer_launcher_variables(place, quiet_)) {
      apply_variable(std::move(each), worker);
    }
    for (job_variable& each : default_variables(ranked, local)) {
      if (!quiet_.env(each.name)) apply_variable(std::move(each), worker);
    }
    apply_variable({"ROSTER_ROUND", std::to_string(plan_.round)}, worker);
    withhold_secrets(worker);
    for (std::string& word : worker.command.arguments) fill_in_local_rank(word, local.rank);
    worker.is_shown = is_shown(place);
    ++local.rank;
    return worker;
  }

 private:
  bool is_first_try() const { return plan_.restarts == 0; }

  bool is_shown(const std::optional<worker_place>& place) const {
    const auto& ranks = plan_.shown_ranks;
    const auto& local = plan_.shown_local_ranks;
    if (ranks.empty() && local.empty()) return true;
    return place && (std::count(ranks.begin(), ranks.end(), place->rank) != 0 ||
                     std::count(local.begin(), local.end(), place->local_rank) != 0);
  }

  void withhold_secrets(worker_plan& worker) const {
    apply_variable({"ROSTER_SECRET", std::nullopt}, worker);
    if (!plan_.leased) return;
    // The user's name may hold the password too.
    for (const char* name : {"ETCDCTL_USER", "ETCDCTL_PASSWORD"}) {
      apply_variable({name, std::nullopt}, worker);
    }
  }

  void prepare_for_ranks() {
    if (!quiet_.env("GLOO_SOCKET_IFNAME")) options_.gloo_interface = own_interface(seen_, quiet_);
    if (is_first_try() && ranked_.size > 1 && !quiet_.env("OMP_NUM_THREADS")) {
      loud_.log(log_level::warning,
                "OMP_NUM_THREADS is set to 1, so that the workers of this host do not each take "
                "every CPU; set it to choose another number");
    }
    warn_if_none_is_shown(option_name{"run_options::shown_ranks"}, plan_.shown_ranks,
                          seen_.world_size().value_or(0));
    warn_if_none_is_shown(option_name{"run_options::shown_local_ranks"}, plan_.shown_local_ranks,
                          ranked_.size);
  }

  void warn_if_none_is_shown(option_name option, const std::vector<std::int32_t>& shown,
                             std::int32_t count) const {
    if (shown.empty() || *std::min_element(shown.begin(), shown.end()) < count) return;
    loud_.log(log_level::warning,
              cat(option, " hides all output, since the last rank is ", count - 1));
  }

  const round_plan& plan_;
  const os::command& wanted_;
  context loud_;
  context quiet_;
  resolution seen_;
  variable_options options_;
  local_place ranked_;
  local_place unranked_;
};

/// This host's workers, in the order of `plan.own`, with all that `job_variables` and torchrun set.
/// Like `own_interface`, it may spend 2 seconds on looking up names.
inline result<std::vector<worker_plan>> plan_workers(const round_plan& plan,
                                                     const os::command& wanted,
                                                     const context& ctx) {
  worker_planner planner{plan, wanted, ctx};
  std::vector<worker_plan> workers;
  for (const task_id& id : plan.own) {
    auto worker = planner.next(id);
    if (!worker) return worker.error();
    workers.push_back(std::move(*worker));
  }
  return workers;
}

}  // namespace roster::detail
