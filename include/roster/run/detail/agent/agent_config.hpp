#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <roster/meeting/detail/agreed_cluster.hpp>
#include <roster/meeting/detail/make_listing_view.hpp>
#include <roster/meeting/detail/setup.hpp>
#include <roster/os/process.hpp>
#include <roster/run/detail/agent/restart_budget.hpp>
#include <roster/run/detail/preload/python_command.hpp>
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

inline result<void> check_failure_options(const run_options& options) {
  constexpr std::uint32_t most_in_window = 1000;
  constexpr std::size_t longest_progress = 1024;
  if (options.restart_window && options.max_restarts > most_in_window) {
    return invalid("with ", option_name{"run_options::restart_window"}, ", ",
                   option_name{"run_options::max_restarts"}, " may be at most ", most_in_window);
  }
  if (options.progress.size() > longest_progress || contains(options.progress, "\n")) {
    return invalid(option_name{"run_options::progress"}, " must be a part of one line, of at most ",
                   longest_progress, " bytes");
  }
  for (const int status : options.fatal_statuses) {
    if (status >= 1 && status <= 255) continue;
    return invalid(option_name{"run_options::fatal_statuses"}, " has ", status,
                   ", but a failure's status is from 1 to 255");
  }
  const std::pair<option_name, std::optional<duration>> times[] = {
      {option_name{"run_options::hang_warning"}, options.hang_warning},
      {option_name{"run_options::hang_timeout"}, options.hang_timeout},
      {option_name{"run_options::start_timeout"}, options.start_timeout},
      {option_name{"run_options::check_timeout"}, options.check_timeout},
      {option_name{"run_options::restart_window"}, options.restart_window}};
  for (const auto& [name, length] : times) {
    if (length && *length <= duration{}) return invalid(name, " must be above 0");
  }
  return {};
}

/// Whichever host leads judges by its own options, so all must have the same.
inline void add_failure_settings(std::vector<protocol::setting>& shared,
                                 const run_options& options) {
  using protocol::setting_of;
  const auto add_time = [&shared](option_name name, std::optional<duration> length) {
    shared.push_back(setting_of(name, length.value_or(duration{})));
  };
  add_time(option_name{"run_options::hang_warning"}, options.hang_warning);
  add_time(option_name{"run_options::hang_timeout"}, options.hang_timeout);
  add_time(option_name{"run_options::start_timeout"}, options.start_timeout);
  add_time(option_name{"run_options::restart_window"}, options.restart_window);
  shared.push_back(setting_of(option_name{"run_options::progress"}, options.progress));
  std::string fatal;
  for (const int each : std::set<int>{options.fatal_statuses.begin(), options.fatal_statuses.end()})
    fatal += cat(each, ",");
  shared.push_back(setting_of(option_name{"run_options::fatal_statuses"}, fatal));
}

/// An agent is a member that stands for its whole host, and meets round after round.
inline result<protocol::config> config_of_agent(const os::command& wanted,
                                                const run_options& options, bool metered,
                                                const context& ctx) {
  using protocol::setting_of;
  if (options.processes < 0 || options.processes > 65535) {
    return invalid(option_name{"run_options::processes"}, " must be from 0 to 65535");
  }
  if (auto sound = check_failure_options(options); !sound) return sound.error();
  if (auto sound = check_can_preload(wanted, options.preload); !sound) return sound.error();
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
  own->checks_host = !options.check.empty();
  const restart_budget budget{options};
  own->is_last_failure = [budget](const protocol::payload& notes, const protocol::payload& first) {
    return budget.is_spent_by(protocol::unpack<worker_failure>(first), notes);
  };
  own->judge_failure = budget;
  own->check_list = [port](const protocol::proposal& list, const protocol::positions& places) {
    return check_own_ports(list, places, port);
  };

  auto& shared = own->settings;
  shared.push_back(setting_of(option_name{"run_options::max_restarts"}, cat(options.max_restarts)));
  shared.push_back(setting_of(option_name{"run_options::grace"}, grace));
  shared.push_back(
      setting_of(option_name{"run_options::lease"}, own->leased ? "+" + options.lease.name() : ""));
  add_failure_settings(shared, options);
  protocol::add_coordinator_settings(shared, options.master_addr, options.master_port);
  return own;
}

}  // namespace roster::detail
