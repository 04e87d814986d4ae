#pragma once

#include <string_view>

namespace cli {

/// One of torchrun's flags. `run` has each of them.
struct torchrun_flag {
  std::string_view name;
  /// Empty if the flag has its meaning here. Otherwise it only tunes torchrun's own machinery.
  std::string_view why_ignored{};
  std::string_view short_name{};
};

/// As of PyTorch 2.10.
inline constexpr torchrun_flag torchrun_flag_table[] = {
    {"--nnodes"},
    {"--nproc-per-node"},
    {"--standalone"},
    {"--max-restarts"},
    {"--role"},
    {"--module"},
    {"--no-python"},
    {"--run-path"},
    {"--log-dir"},
    {"--local-ranks-filter"},
    {"--master-addr"},
    {"--master-port"},
    {"--rdzv-id"},
    {"--virtual-local-rank"},
    {"--rdzv-endpoint", "no server is started there"},
    {"--rdzv-backend", "the hosts meet without a server"},
    {"--rdzv-conf", "--timeout and --settle say how long the hosts wait for each other"},
    {"--node-rank", "the source's order gives each host its ranks"},
    {"--local-addr", "the source gives each host's address"},
    {"--monitor-interval", "a worker's end is seen at once"},
    {"--start-method", "each worker is a new process"},
    {"--event-log-handler", "--events keeps the job's events"},
    {"--redirects", "--log-dir keeps the output, and --show-ranks hides it", "-r"},
    {"--tee", "the output is shown, and --log-dir keeps it too", "-t"},
    {"--logs-specs", "--log-dir keeps a file for each rank and round"},
    {"--duplicate-stdout-filters", "--log-dir keeps all of the output"},
    {"--duplicate-stderr-filters", "--log-dir keeps all of the output"},
    {"--signals-to-handle",
     "the usual signals stop the workers, and SIGUSR1 and SIGUSR2 reach them"},
    {"--numa-binding", "workers are not bound to CPUs, unless their command uses numactl"},
};

/// The flag of that long or short name, or null.
inline const torchrun_flag* find_torchrun_flag(std::string_view name) {
  for (const torchrun_flag& each : torchrun_flag_table) {
    if (each.name == name || (!name.empty() && each.short_name == name)) return &each;
  }
  return nullptr;
}

}  // namespace cli
