#pragma once

#include <roster/format/read_options.hpp>
#include <roster/scheduler/slurm_options.hpp>

namespace roster {
namespace detail {

inline constexpr const char* why_detected =
    ", the first source that is present of TF_CONFIG, CLUSTER_SPEC, TF_DIST_GRPC_SERVER_URLS, "
    "SM_HOSTS, a Slurm step, the TPU variables, and a job of PBS, LSF, Grid Engine or SkyPilot";

}  // namespace detail

/// What the sources that `detected` may choose are given.
struct detect_options {
  /// For the variables of `known_env`.
  read_options variables{};
  /// For a Slurm step.
  slurm_options step{};
  /// For the variables of `tpu_env`.
  read_options tpu{{}, {8470}};
  /// For `pbs`, `lsf`, `sge` and `skypilot`.
  read_options batch{};
};

}  // namespace roster
