#pragma once

#include <utility>

#include <roster/scheduler/detail/slurm_tasks.hpp>
#include <roster/scheduler/slurm_options.hpp>

namespace roster {

/// The policy for the Slurm step that this process is a task of. It reads variables, and runs
/// nothing.
class slurm {
 public:
  /// By default every task is a worker, on a port derived from the job's and the step's ids.
  explicit slurm(slurm_options options = {}) : options_{std::move(options)} {}

  /// The step's tasks, and which of them this is. The code is `errc::absent` outside a step, and
  /// `errc::unsupported` where the variables do not say which node has each rank.
  result<resolution> resolve(const context& ctx) const {
    const auto step = detail::read_slurm_step(ctx);
    if (!step) return step.error();
    return detail::slurm_tasks(*step, options_, ctx);
  }

 private:
  slurm_options options_;
};

}  // namespace roster
