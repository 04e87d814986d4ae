#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include <roster/meeting/detail/agreed_cluster.hpp>
#include <roster/meeting/detail/make_listing_view.hpp>
#include <roster/meeting/detail/setup.hpp>
#include <roster/os/process.hpp>
#include <roster/run/detail/agent/restart_budget.hpp>
#include <roster/run/detail/process/reaper.hpp>
#include <roster/run/run_options.hpp>

namespace roster::detail {

/// A host's workers have rising ports, of which the listing may show only the first.
inline result<void> check_own_ports(const protocol::proposal& list, const protocol::positions& own,
                                    std::uint16_t meeting_port) {
  for (const std::size_t i : own) {
    const protocol::entry& line = list.entries->items[i];
    job tasks{line.job};
    const std::vector<protocol::entry> alone{line};
    if (auto added = protocol::task_ports{alone}.add_tasks(tasks, line); !added) return added;
    for (const task each : tasks) {
      if (auto free = protocol::check_port_is_free(each.address, 1, meeting_port); !free)
        return free;
    }
  }
  return {};
}

/// An agent is a member that stands for its whole host, and meets round after round.
inline result<protocol::config> config_of_agent(const os::command& wanted,
                                                const run_options& options, bool metered,
                                                const context& ctx) {
  using protocol::setting_of;
  if (options.processes < 0 || options.processes > 65535) {
    return invalid(option_name{"run_options::processes"}, " must be from 0 to 65535");
  }
  const std::uint16_t port = options.meeting.port;
  if (port != 0 && options.master_port == port) {
    return invalid(option_name{"variable_options::master_port"}, " and ",
                   option_name{"meet_options::port"}, " must differ, but both are ", port);
  }
  auto own = protocol::config_of(options.meeting, metered, options.meeting_timeout, ctx);
  if (!own) return own;
  std::vector<std::string> words{wanted.program};
  words.insert(words.end(), wanted.arguments.begin(), wanted.arguments.end());
  own->job = protocol::job_of(options.meeting, "run", ctx);
  own->command = protocol::command_of(words, options.meeting, ctx);
  own->by_host = true;
  own->tasks = static_cast<std::uint16_t>(options.processes);
  own->leased = static_cast<bool>(options.lease);
  own->majority = own->majority && !own->leased;
  const duration grace = std::max(options.grace, duration{});
  own->longest_stop = protocol::timing::sum(grace, time_to_clean_up);
  const restart_budget budget{options.max_restarts, options.longest_backoff};
  own->is_last_failure = [budget](const protocol::payload& notes, const protocol::payload& first) {
    return budget.is_spent_by(protocol::unpack<worker_failure>(first), notes);
  };
  own->judge_failure = [budget](const protocol::failed_round& failed) {
    return budget(failed.list->notes, failed.first.said, failed.ran_for);
  };
  own->check_list = [port](const protocol::proposal& list, const protocol::positions& places) {
    return check_own_ports(list, places, port);
  };

  auto& shared = own->settings;
  shared.push_back(setting_of(option_name{"run_options::max_restarts"}, cat(options.max_restarts)));
  shared.push_back(setting_of(option_name{"run_options::grace"}, grace));
  shared.push_back(
      setting_of(option_name{"run_options::lease"}, own->leased ? "+" + options.lease.name() : ""));
  protocol::add_coordinator_settings(shared, options.master_addr, options.master_port);
  return own;
}

}  // namespace roster::detail
