#pragma once

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/os/read_file.hpp>
#include <roster/run/detail/devices/cgroups.hpp>

namespace roster::detail {

inline std::int32_t cpus_by_affinity() {
#ifdef CPU_COUNT_S
  // The kernel refuses a set that is smaller than its own, and one set holds only 1,024.
  std::vector<cpu_set_t> sets(16);
  const std::size_t size = sets.size() * sizeof(cpu_set_t);
  if (::sched_getaffinity(0, size, sets.data()) == 0) return CPU_COUNT_S(size, sets.data());
#endif
  return static_cast<std::int32_t>(std::max(::sysconf(_SC_NPROCESSORS_ONLN), 1L));
}

inline constexpr std::int32_t no_cpu_quota = INT32_MAX;

/// The quota of one cgroup of either version, in CPUs and rounded up.
inline std::int32_t quota_of_cgroup(const std::string& folder) {
  const auto read = [&folder](const char* name) {
    return os::read_file(folder + name).value_or({});
  };
  std::string text = read("/cpu.max");
  if (text.empty()) text = cat(read("/cpu.cfs_quota_us"), " ", read("/cpu.cfs_period_us"));
  std::string_view rest = text;
  std::int64_t quota = 0;
  std::int64_t period = 0;
  for (std::int64_t* const number : {&quota, &period}) {
    const std::string_view word = take_word(rest);
    std::from_chars(word.data(), word.data() + word.size(), *number);
  }
  if (quota <= 0 || period <= 0) return no_cpu_quota;
  return static_cast<std::int32_t>(std::min<std::int64_t>((quota - 1) / period + 1, no_cpu_quota));
}

/// The least quota of this process's cgroups and those above them. `root` stands for `/`.
inline std::int32_t cpus_by_quota(const std::string& root) {
  std::int32_t least = no_cpu_quota;
  for (const std::string& folder : cgroup_folders("cpu", root))
    least = std::min(least, quota_of_cgroup(folder));
  return least;
}

}  // namespace roster::detail
