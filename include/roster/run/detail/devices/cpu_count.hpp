#pragma once

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/os/read_file.hpp>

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

inline bool lists_cpu_controller(std::string_view names) {
  return contains(cat(",", names, ","), ",cpu,");
}

/// This process's group, from /proc/self/cgroup: in version 2, or in version 1's `cpu` tree.
inline std::optional<std::string_view> own_cgroup(std::string_view table, bool version_2) {
  while (!table.empty()) {
    std::string_view line = take_field(table, "\n");
    take_field(line, ":");
    const std::string_view controllers = take_field(line, ":");
    if (version_2 ? controllers.empty() : lists_cpu_controller(controllers)) return line;
  }
  return std::nullopt;
}

/// A path of /proc/self/mountinfo, which writes spaces and backslashes in octal.
inline std::string mount_path(std::string_view text) {
  std::string path{take_field(text, "\\")};
  while (text.size() >= 3) {
    path += static_cast<char>(parse_unsigned(text.substr(0, 3), 255, 8).value_or('?'));
    text.remove_prefix(3);
    path += take_field(text, "\\");
  }
  return path;
}

/// The least quota of this process's cgroups and those above them. `root` stands for `/`.
inline std::int32_t cpus_by_quota(const std::string& root) {
  const std::string groups = os::read_file(root + "/proc/self/cgroup").value_or({});
  const std::string mounts = os::read_file(root + "/proc/self/mountinfo").value_or({});
  std::int32_t least = no_cpu_quota;
  for (std::string_view rest = mounts; !rest.empty();) {
    std::string_view line = take_field(rest, "\n");
    for (int skipped = 0; skipped < 3; ++skipped) take_word(line);
    const std::string top = mount_path(take_word(line));
    const std::string point = mount_path(take_word(line));
    while (!line.empty() && take_word(line) != "-") {
    }
    const std::string_view type = take_word(line);
    take_word(line);
    if (type != "cgroup2" && !(type == "cgroup" && lists_cpu_controller(line))) continue;
    const auto own = own_cgroup(groups, type == "cgroup2");
    if (!own) continue;
    // A container's mount shows only a part of the tree.
    std::string_view path = *own;
    if (top != "/" && !(consume(path, top) && (path.empty() || path.front() == '/'))) continue;
    for (;; path = path.substr(0, path.rfind('/'))) {
      least = std::min(least, quota_of_cgroup(cat(root, point, path)));
      if (!contains(path, "/")) break;
    }
  }
  return least;
}

}  // namespace roster::detail
