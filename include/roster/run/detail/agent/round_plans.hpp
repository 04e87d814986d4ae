#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <roster/meeting/detail/agreed_cluster.hpp>
#include <roster/meeting/detail/state/outbox.hpp>
#include <roster/os/machine.hpp>
#include <roster/run/detail/agent/restart_count.hpp>
#include <roster/run/detail/agent/worker_plans.hpp>
#include <roster/run/run_options.hpp>

namespace roster::detail {

/// What the options say of every round.
inline round_plan plan_by_options(const run_options& options, const context& ctx) {
  round_plan plan;
  plan.max_restarts = options.max_restarts;
  plan.run_id = run_id_of(options.meeting, ctx);
  plan.master_addr = options.master_addr;
  plan.leased = static_cast<bool>(options.lease);
  plan.role = options.role;
  plan.shown_ranks = options.shown_ranks;
  plan.shown_local_ranks = options.shown_local_ranks;
  return plan;
}

/// Rank 0 serves the store, so at another rank's host the workers would wait for nobody.
inline result<void> check_coordinator(const std::vector<protocol::entry>& entries,
                                      const round_plan& plan) {
  const auto first = plan.cluster.coordinator();
  if (plan.master_addr.empty() || !first) return {};
  const std::string wanted = dialled_host(plan.master_addr);
  const std::string first_host = dialled_host(*first);
  for (const protocol::entry& each : entries) {
    const std::string host = dialled_host(each.address);
    if (!has_rank(each.job) || host == first_host) continue;
    if (host != wanted && to_lower(each.name) != wanted) continue;
    return fail(errc::conflict, option_name{"variable_options::master_addr"}, " is ",
                quote(plan.master_addr), ", but rank 0 is on ", first_host)
        .with_hint("leave it out, or list that host first");
  }
  return {};
}

/// On rank 0's host. It is only a doubt, since the address may be that of a Service or a gateway.
inline void warn_of_distant_coordinator(const protocol::entry& own, const round_plan& plan,
                                        const context& ctx) {
  const std::string wanted = dialled_host(plan.master_addr);
  if (plan.master_addr.empty() || (plan.host_count == 1 && is_loopback(wanted))) return;
  os::machine known = os::this_machine(ctx);
  known.names.insert(known.names.end(), {own.address, own.name});
  known.names.insert(known.names.end(), known.addresses.begin(), known.addresses.end());
  for (const std::string& each : known.names) {
    const std::string name = dialled_host(each);
    if (starts_with(name + ".", wanted + ".") || starts_with(wanted, name + ".")) return;
  }
  ctx.log(log_level::warning,
          cat("rank 0 is on this host, but ", option_name{"variable_options::master_addr"}, " is ",
              quote(plan.master_addr), "; unless that leads here, the workers will wait in vain"));
}

/// What an agreed list means for this host.
inline result<round_plan> plan_round(const protocol::started& round, const run_options& options,
                                     const context& ctx) {
  const protocol::proposal& list = *round.list;
  auto cluster = protocol::cluster_of(list, round.own);
  if (!cluster) return cluster.error();
  const auto count = protocol::unpack<restart_count>(list.notes);
  round_plan plan = plan_by_options(options, ctx);
  plan.cluster = std::move(*cluster);
  plan.own = plan.cluster.self_candidates();
  plan.round = list.id.number;
  plan.restarts = count.restarts;
  plan.used_restarts = count.used();
  plan.master_port = options.master_port.value_or(list.free_port);
  plan.host_rank = -1;
  plan.host_count = 0;
  const std::vector<protocol::entry>& entries = list.entries->items;
  const std::string own_host = dialled_host(entries[round.own.front()].address);
  std::set<std::string> ranked_hosts;
  for (const protocol::entry& each : entries) {
    const std::string host = dialled_host(each.address);
    if (!has_rank(each.job) || !ranked_hosts.insert(host).second) continue;
    if (host == own_host) plan.host_rank = plan.host_count;
    ++plan.host_count;
  }
  if (plan.host_count == 0) return invalid("no task has a rank, so the job could never finish");
  if (auto sound = check_coordinator(entries, plan); !sound) return sound.error();
  if (plan.host_rank == 0) warn_of_distant_coordinator(entries[round.own.front()], plan, ctx);
  return plan;
}

}  // namespace roster::detail
