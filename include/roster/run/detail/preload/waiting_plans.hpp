#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/run/detail/agent/round_plans.hpp>
#include <roster/run/detail/preload/python_programs.hpp>

namespace roster::detail {

/// Whether a variable that roster sets is the same in each round, for one place on a host.
inline bool outlasts_round(std::string_view name) {
  const auto defaults = default_variables(true, {0, 2});
  const auto is_it = [name](const job_variable& each) { return each.name == name; };
  return std::any_of(defaults.begin(), defaults.end(), is_it) || name == "LOCAL_RANK" ||
         name == "LOCAL_WORLD_SIZE" || name == "ROLE_NAME" || name == "TORCHELASTIC_RUN_ID";
}

/// What an interpreter can know of a worker before its round.
struct waiting_plan {
  /// The worker's plan, without `round_variables`. A module that read an old rank would keep it.
  worker_plan known;
  std::vector<std::string> round_variables{};

  /// Whether an interpreter of this plan can stand in for one of the `other`.
  bool suits(const waiting_plan& other) const {
    return known.command.arguments == other.known.command.arguments &&
           known.command.environment == other.known.command.environment;
  }
};

inline waiting_plan waiting_plan_of(const worker_plan& worker, const os::command& wanted) {
  waiting_plan waiting{worker};
  const auto& given = wanted.environment;
  for (const auto& each : worker.command.environment) {
    if (outlasts_round(each.first) || std::count(given.begin(), given.end(), each) != 0) continue;
    apply_variable({each.first, std::nullopt}, waiting.known);
    waiting.round_variables.push_back(each.first);
  }
  return waiting;
}

/// The command that starts the interpreter, but for the number of its channel.
inline worker_plan starter_of(const waiting_plan& waiting,
                              const std::vector<std::string>& modules) {
  const auto spaced = [](const std::vector<std::string>& words) {
    std::string line;
    for (const std::string& each : words) line += each + " ";
    return line;
  };
  worker_plan starter = waiting.known;
  auto& words = starter.command.arguments;
  words.insert(words.begin(), {"-c", std::string{preload_starter}, std::string{preload_hook},
                               spaced(modules), spaced(waiting.round_variables)});
  return starter;
}

/// What turns the interpreter's variables into the worker's, as the hook reads it.
inline std::string variables_for_round(const waiting_plan& waiting, const worker_plan& worker) {
  const auto all_of = [](const worker_plan& plan) {
    const auto lines = environment_with(plan.command.environment, plan.unset);
    return std::set<std::string>{lines.begin(), lines.end()};
  };
  const std::set<std::string> before = all_of(waiting.known);
  const std::set<std::string> after = all_of(worker);
  std::string changes;
  for (const std::string& each : before) {
    if (after.count(each) == 0) changes.append(each, 0, each.find('=')) += '\0';
  }
  for (const std::string& each : after) {
    if (before.count(each) == 0) changes.append(each) += '\0';
  }
  return changes += '\0';
}

/// A spare has no place yet, so it expects as many ranks as a host of the running round has.
inline result<std::vector<worker_plan>> likely_workers(const protocol::proposal& list,
                                                       const os::command& wanted,
                                                       const run_options& options,
                                                       const context& ctx) {
  auto count = static_cast<std::size_t>(options.processes);
  for (const protocol::entry& each : list.entries->items) {
    if (count == 0 && has_rank(each.job)) count = each.task_count();
  }
  round_plan plan = plan_by_options(options, ctx);
  job tasks{"worker"};
  for (std::size_t i = 0; i < count; ++i) {
    tasks.add(cat("127.0.0.1:", i + 1));
    plan.own.push_back({"worker", static_cast<std::int32_t>(i)});
  }
  auto spec = cluster_spec::make({tasks});
  if (!spec) return spec.error();
  plan.cluster = resolution{std::move(*spec)};
  return plan_workers(plan, wanted, ctx.with_log([](log_level, std::string_view) {}));
}

}  // namespace roster::detail
