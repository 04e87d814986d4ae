#pragma once

#include <string>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/os/command.hpp>
#include <roster/os/detail/child.hpp>

namespace roster::detail {

/// One process of a round.
struct worker_plan {
  std::string label;                 ///< `3` for rank 3, or `ps:0` for a task with no rank.
  bool ranked = true;                ///< Whether the job's success waits for it.
  os::command command{};             ///< What it runs. `output_limit` does not apply.
  std::vector<std::string> unset{};  ///< Variables that it must not have.
  bool is_shown = true;              ///< Whether its output is passed on, and not only kept.
};

/// `plan` with the path of its program, which the reaper has no context to look for.
inline result<worker_plan> ready_for_reaper(worker_plan plan, const context& ctx) {
  auto path = find_program(plan.command.program, ctx);
  if (!path) return path.error();
  std::string all = *path;
  for (const std::string& each : plan.command.arguments) all += each;
  for (const auto& [name, value] : plan.command.environment) all.append(name).append(value);
  for (const std::string& each : plan.unset) all += each;
  if (all.find('\0') != std::string::npos) {
    return invalid("cannot run ", quote(plan.command.program),
                   ": an argument or a variable holds a zero byte");
  }
  plan.command.program = std::move(*path);
  return plan;
}

}  // namespace roster::detail
