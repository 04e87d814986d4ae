#pragma once

#include <string>
#include <vector>

#include <roster/address.hpp>
#include <roster/resolution.hpp>

namespace roster {

/// How a Slurm step's ranks become tasks.
struct slurm_options {
  /// The job of every task, unless `jobs` is given.
  std::string job = "worker";
  /// Shares the ranks among jobs, in this order. The sizes must add up to the step's.
  std::vector<job_size> jobs{};
  /// The first port on each node; further tasks there count up. 0 derives it from the step's ids.
  default_ports ports{0};
};

}  // namespace roster
