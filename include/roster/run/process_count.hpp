#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include <roster/context.hpp>
#include <roster/detail/text.hpp>
#include <roster/run/detail/devices/cpu_count.hpp>
#include <roster/run/detail/devices/gpu_count.hpp>

namespace roster {

namespace detail {

/// The NVIDIA or AMD GPUs that this process may use, counted without CUDA or ROCm. It honours
/// `CUDA_VISIBLE_DEVICES`, `ROCR_VISIBLE_DEVICES` and `HIP_VISIBLE_DEVICES`. Where /dev may not
/// show them all, it runs `nvidia-smi -L`. It is `errc::absent` only if none is meant to be used.
inline result<std::int32_t> count_gpus(const context& ctx = {}) {
  return count_gpus_under("", ctx);
}

/// The CPUs that this process may use: those of its affinity, or the quota of its cgroups rounded
/// up if that is less. It is at least 1.
inline std::int32_t count_cpus(const context& ctx = {}) {
  const std::int32_t allowed = cpus_by_affinity();
  const std::int32_t quota = cpus_by_quota("");
  if (quota < allowed) {
    ctx.log(log_level::debug, cat("a cgroup's quota leaves ", quota, " of ", allowed, " CPUs"));
  }
  return std::min(allowed, quota);
}

struct worker_count {
  std::int32_t workers = 0;
  bool are_gpus = false;
};

inline result<worker_count> count_workers(std::string_view text, const context& ctx) {
  constexpr std::int32_t most = 4096;
  if (text == "gpu" || text == "auto") {
    const auto gpus = count_gpus(ctx);
    if (gpus) return worker_count{*gpus, true};
    if (text == "gpu" || gpus.error().code() != errc::absent) return gpus.error();
  }
  if (text == "cpu" || text == "auto") return worker_count{std::min(count_cpus(ctx), most)};
  const std::int32_t number = parse_index(text).value_or(0);
  if (number >= 1 && number <= most) return worker_count{number};
  return invalid(quote(text), " is not a number of processes")
      .with_hint("give a number from 1 to ", most, ", gpu, cpu or auto");
}

}  // namespace detail

/// Reads how many processes a host runs: a number from 1 to 4096, `gpu`, `cpu`, or `auto` for the
/// GPUs if there are any and else the CPUs. GPUs that are there but cannot be used are an error.
inline result<std::int32_t> process_count(std::string_view text, const context& ctx = {}) {
  const auto count = detail::count_workers(text, ctx);
  if (!count) return count.error();
  return count->workers;
}

}  // namespace roster
