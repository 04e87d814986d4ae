#pragma once

#include <cstddef>
#include <optional>

#include <roster/meeting/detail/make_listing_view.hpp>
#include <roster/scheduler/detail/find_launcher.hpp>
#include <roster/scheduler/detail/other_hosts.hpp>

namespace roster::detail {

/// Refuses what looks like an agent for each task. A host's first agent would run all of its tasks,
/// and each of the others would run the job again afterwards.
inline result<void> check_one_agent_a_host(const resolution& found,
                                           const std::optional<task_id>& claimed,
                                           const context& ctx) {
  const protocol::listing_view listed = protocol::entries_of(found, true);
  bool is_first = false;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    is_first = is_first || claimed == task_id{listed.at(i).job, listed.indices[i]};
  }
  if (claimed && found.spec().task_address(claimed->job, claimed->index) && !is_first) {
    return invalid(to_string(*claimed),
                   " is not the first task of its host, and one agent runs all",
                   " of a host's tasks")
        .with_hint("start one agent on each host, without ", option_name{"meet_options::task"});
  }

  const auto starter = find_outer_launcher(ctx);
  if (!starter || !*starter) return {};
  const auto agents = static_cast<std::size_t>((*starter)->size.value_or(0));
  const std::size_t hosts = protocol::count_hosts(listed);
  if (agents != found.spec().num_tasks() || agents == hosts) return {};
  return invalid((*starter)->name, " has started ", agents, " agents on ", hosts,
                 hosts == 1 ? " host" : " hosts", ", but one agent runs all of a host's tasks")
      .with_hint("have the launcher start one agent on each host, and give ",
                 option_name{"run_options::processes"});
}

/// Refuses a whole list of fewer hosts than a variable asks for, or than a launcher has started
/// agents on. Each part of the job would otherwise run by itself.
inline result<void> check_lists_every_agent(const resolution& found, const context& ctx) {
  if (!found.check_whole() || is_local_only(found.spec())) return {};
  if (auto all = check_has_wanted_hosts(found, ctx); !all) return all;
  const auto starter = find_outer_launcher(ctx).value_or(std::nullopt);
  const std::size_t hosts = protocol::count_hosts(protocol::entries_of(found, true));
  if (!starter || static_cast<std::size_t>(starter->size.value_or(0)) <= hosts) return {};
  return fail(errc::conflict, starter->name, " has started ", starter->size.value_or(0),
              " agents, but ", found.origin(), " has only ", hosts, hosts == 1 ? " host" : " hosts")
      .with_hint("list every host, and start one agent on each; or give the job's size with ",
                 option_name{"quorum::exactly"});
}

}  // namespace roster::detail
