#pragma once

#include <algorithm>
#include <initializer_list>

#include <roster/context.hpp>

namespace roster::detail {

/// Whether this process is in a job of Slurm, PBS, LSF or Grid Engine.
inline bool is_in_batch_job(const context& ctx) {
  const auto names = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "PE_HOSTFILE"};
  return std::any_of(names.begin(), names.end(),
                     [&ctx](const char* name) { return ctx.env(name).has_value(); });
}

}  // namespace roster::detail
