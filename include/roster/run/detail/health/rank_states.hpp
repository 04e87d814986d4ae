#pragma once

#include <sys/types.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <roster/run/detail/health/rank_groups.hpp>
#include <roster/run/detail/health/rank_process.hpp>

// What /proc shows of a host's ranks, whatever program they run.
namespace roster::detail {

/// A worker that has a rank.
struct watched_rank {
  std::size_t worker = 0;              // Its number in the `worker_group`.
  pid_t id = 0;                        // 0 once it has ended.
  rank_group seen{};                   // With this one rank.
  std::vector<process_view> python{};  // From `path_to_python`.
  bool is_in_debugger = false;
};

inline rank_group state_of_process(const process_view& process) {
  const auto now = view_again(process);
  if (!now) return {};
  if (now->state == 'R') return {rank_condition::elsewhere, "running"};
  const std::string channel = wait_channel_of(*now);
  const std::string where = channel.empty() ? "" : cat(" in the kernel's ", channel);
  if (now->state == 'D') return {rank_condition::halted, "stuck" + where};
  return {rank_condition::elsewhere, "waiting" + where};
}

/// Fills in each rank's state. A process that polls is now running and now asleep, so a state
/// counts only if several looks agree.
inline void look_at_processes(std::vector<watched_rank>& ranks) {
  std::vector<std::pair<rank_group*, process_view>> steady;
  for (watched_rank& each : ranks) {
    const auto top = each.id != 0 ? view_process(each.id) : std::nullopt;
    if (!top || top->session != each.id) continue;
    each.python = path_to_python(*top);
    const auto family = with_descendants({*top});
    each.is_in_debugger = std::any_of(family.begin(), family.end(), is_in_debugger);
    const process_view main = each.python.empty() ? first_program(*top) : each.python.front();
    // The program's forks count, as a data loader's workers are. Its other helpers do not.
    const auto is_stopped = [&](const process_view& p) {
      return p.state == 'T' && (p.id == top->id || command_of(p) == command_of(main));
    };
    const bool has_stopped = std::any_of(family.begin(), family.end(), is_stopped);
    const rank_group first = has_stopped ? rank_group{rank_condition::halted, "stopped by a signal"}
                                         : state_of_process(main);
    if (first.condition == rank_condition::unknown) continue;
    each.seen.condition = first.condition;
    each.seen.place = first.place;
    if (!has_stopped) steady.emplace_back(&each.seen, main);
  }
  for (int look = 0; look < 4 && !steady.empty(); ++look) {
    std::this_thread::sleep_for(std::chrono::milliseconds{15});
    for (const auto& [seen, process] : steady) {
      if (state_of_process(process).place == seen->place) continue;
      seen->condition = rank_condition::unknown;
      seen->place = "changing its state";
    }
  }
}

inline rank_groups groups_of(const std::vector<watched_rank>& ranks) {
  rank_groups all;
  for (const watched_rank& each : ranks) all.push_back(each.seen);
  return merge_groups(all);
}

}  // namespace roster::detail
