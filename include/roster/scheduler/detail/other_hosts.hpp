#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include <roster/address.hpp>
#include <roster/context.hpp>
#include <roster/detail/text.hpp>
#include <roster/os/machine.hpp>
#include <roster/resolution.hpp>

// Variables that show a job of several hosts, though they do not list them.
namespace roster::detail {

/// Each says on how many hosts a user or an operator means this job to run.
inline constexpr const char* wanted_host_variables[] = {"PET_NNODES", "NNODES", "NUM_NODES"};

/// Each counts the hosts that a scheduler has given. A list may take only some of them.
inline constexpr const char* given_host_variables[] = {
    "GROUP_WORLD_SIZE",        "SLURM_JOB_NUM_NODES", "SLURM_NNODES",
    "SLURM_HET_SIZE",          "PBS_NUM_NODES",       "NHOSTS",
    "FLUX_JOB_NNODES",         "SKYPILOT_NUM_NODES",  "SM_HOST_COUNT",
    "AWS_BATCH_JOB_NUM_NODES", "AZUREML_NODE_COUNT",  "LWS_GROUP_SIZE",
    "MEGASCALE_NUM_SLICES"};

/// Each numbers this host or this process from 0.
inline constexpr const char* place_variables[] = {"PET_NODE_RANK", "NODE_RANK", "GROUP_RANK",
                                                  "TPU_WORKER_ID", "RANK",      "JAX_PROCESS_ID",
                                                  "HOROVOD_RANK"};

/// Each counts a job's processes, which may all be on one host.
inline constexpr const char* process_count_variables[] = {"WORLD_SIZE", "JAX_NUM_PROCESSES",
                                                          "HOROVOD_SIZE"};

/// Each names the host at which a job's processes meet, or the file of an MPIJob's hosts.
inline constexpr const char* coordinator_variables[] = {
    "PET_RDZV_ENDPOINT",       "PET_MASTER_ADDR",     "MASTER_ADDR",
    "JAX_COORDINATOR_ADDRESS", "COORDINATOR_ADDRESS", "OMPI_MCA_orte_default_hostfile"};

/// The first of the variables whose value `shows` something, as `NAME is "VALUE"`.
template <class Names, class Shows>
std::optional<std::string> first_sign(const Names& names, const context& ctx, Shows shows) {
  for (const char* name : names) {
    const auto value = ctx.env(name);
    if (value && shows(trim(*value))) return cat(name, " is ", quote(*value));
  }
  return std::nullopt;
}

/// Whether an address, with or without a port, can be reached from this machine alone.
inline bool is_local_only(std::string_view address_text) {
  const std::string host = canonical_host(trim(address_text));
  return is_loopback(host) || host == "0.0.0.0" || host == "::";
}

/// Whether a list says "this machine alone", as `localhost` does.
inline bool is_local_only(const cluster_spec& spec) {
  for (const job& tasks : spec) {
    for (const task each : tasks) {
      if (!is_local_only(each.address)) return false;
    }
  }
  return true;
}

inline std::size_t count_hosts(const cluster_spec& spec) {
  std::set<std::string> hosts;
  for (const job& tasks : spec) {
    for (const task each : tasks) hosts.insert(canonical_host(each.address));
  }
  return hosts.size();
}

/// Refuses a cluster of fewer hosts than a variable asks for, as when each node of a job has a
/// Slurm step of its own.
inline result<void> check_has_wanted_hosts(const resolution& found, const context& ctx) {
  // In a job that roster has started, torchrun's variable is roster's own.
  if (found.slice() || found.sparse_view() || ctx.env("ROSTER_FINGERPRINT")) return {};
  std::size_t hosts = 0;
  const auto sign = first_sign(wanted_host_variables, ctx, [&](std::string_view range) {
    hosts = count_hosts(found.spec());
    return parse_unsigned(take_field(range, ":"), INT32_MAX).value_or(0) > hosts;
  });
  if (!sign) return {};
  return fail(errc::conflict, *sign, ", but ", found.origin(), " has only ", hosts,
              hosts == 1 ? " host" : " hosts")
      .with_hint("name a source that lists all the hosts, or unset the variable");
}

/// The first sign that the job is larger than `processes` on this machine.
inline std::optional<std::string> sign_of_other_hosts(int processes, const context& ctx) {
  const auto is_one = [](std::string_view count) { return count == "1" || count == "1:1"; };
  const auto is_several = [&is_one](std::string_view count) { return !is_one(count); };
  const auto is_more = [processes](auto count) {
    return parse_index(count).value_or(0) > processes;
  };
  auto sign = first_sign(wanted_host_variables, ctx, is_several);
  if (!sign) sign = first_sign(given_host_variables, ctx, is_several);
  if (!sign) sign = first_sign(place_variables, ctx, [](auto place) { return place != "0"; });
  if (sign || first_sign(wanted_host_variables, ctx, is_one)) return sign;
  if (auto more = first_sign(process_count_variables, ctx, is_more)) return more;
  // Scripts for one node name it as the coordinator too.
  if (first_sign(given_host_variables, ctx, is_one) ||
      first_sign(process_count_variables, ctx, is_one)) {
    return std::nullopt;
  }
  return first_sign(coordinator_variables, ctx, [](auto host) { return !is_local_only(host); });
}

}  // namespace roster::detail
