#pragma once

#include <cstddef>
#include <string>

#include <roster/ops/detail/ranked_hosts.hpp>
#include <roster/scheduler/detail/find_launcher.hpp>

// Warnings for when a job's variables may not be what the user meant.
namespace roster::detail {

/// Warns that the first of two variables that says otherwise is replaced.
inline void warn_if_replaced(const char* name, const char* torchrun_name, const std::string& value,
                             option_name option, const context& ctx) {
  for (const char* each : {name, torchrun_name}) {
    const auto old = ctx.env(each);
    // Kubernetes sets MASTER_PORT to a URL wherever a Service is named "master".
    if (!old || starts_with(*old, "tcp://")) continue;
    const std::string_view was = trim(*old);
    if (is_host(was) ? canonical_host(was) == canonical_host(value) : was == value) continue;
    return ctx.log(log_level::warning, cat(each, " was ", quote(*old), ", and is replaced by ",
                                           quote(value), "; to keep it, give ", option));
  }
}

inline void warn_of_replaced_coordinator(const address& leader, bool host_chosen, bool port_chosen,
                                         const context& ctx) {
  // A running torchrun sets these variables for its own store, so they are not the user's choice.
  if (ctx.env("TORCHELASTIC_RUN_ID")) return;
  if (!host_chosen) {
    warn_if_replaced("MASTER_ADDR", "PET_MASTER_ADDR", leader.host,
                     option_name{"variable_options::master_addr"}, ctx);
  }
  if (!port_chosen) {
    warn_if_replaced("MASTER_PORT", "PET_MASTER_PORT", cat(leader.port),
                     option_name{"variable_options::master_port"}, ctx);
  }
  const auto jax = ctx.env("JAX_COORDINATOR_ADDRESS");
  // Beside MASTER_ADDR it is likely roster's own, and the warnings above have said it all.
  if (!jax || *jax == to_string(leader) || host_chosen || port_chosen || ctx.env("MASTER_ADDR"))
    return;
  ctx.log(log_level::warning,
          cat("JAX_COORDINATOR_ADDRESS was ", quote(*jax), ", and is replaced by ",
              quote(to_string(leader)), "; to keep it, give ",
              option_name{"variable_options::master_addr"}, " and ",
              option_name{"variable_options::master_port"}));
}

/// One torchrun on each host would wait for ever for nodes that are only further tasks.
inline void warn_of_nodes_that_share_hosts(const resolution& found, std::size_t nodes,
                                           const context& ctx) {
  const bool one_process_a_task = !found.rank_variable().empty() || ctx.env("LOCAL_RANK") ||
                                  contains(ctx.env("TF_CONFIG").value_or(""), "\"task\"") ||
                                  find_launcher(ctx).value_or(std::nullopt);
  if (one_process_a_task || found.slice()) return;
  const std::size_t hosts = ranked_hosts(found.spec()).size();
  const bool is_trial = hosts == 1 && is_loopback(canonical_host(found.coordinator().value_or({})));
  if (hosts >= nodes || is_trial) return;
  ctx.log(log_level::warning,
          cat("PET_NNODES is ", nodes, ", but the tasks are on ", hosts,
              hosts == 1 ? " host" : " hosts", ", so one torchrun on each host would hang; give ",
              option_name{"roster::with_one_task_per_host"}, " to count each host as one node"));
}

}  // namespace roster::detail
