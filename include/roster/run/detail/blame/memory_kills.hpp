#pragma once

#include <unistd.h>

#include <cstdint>
#include <string>
#include <string_view>

#include <roster/run/detail/devices/cgroups.hpp>

namespace roster::detail {

/// Counts the processes of this one's cgroup that the kernel has killed for lack of memory, be it
/// the group's or the machine's.
class memory_kills {
 public:
  /// `root` stands for `/`.
  explicit memory_kills(const std::string& root = "") {
    // A group of version 2 that lacks the controller is counted in the nearest that has it.
    for (const std::string& folder : cgroup_folders("memory", root)) {
      for (const char* name : {"/memory.events", "/memory.oom_control"}) {
        file_ = folder + name;
        if (::access(file_.c_str(), R_OK) == 0) return;
      }
    }
    file_.clear();
  }

  /// 0 if no cgroup tells.
  std::int32_t count() const {
    const std::string text = os::read_file(file_).value_or({});
    for (std::string_view rest = text; !rest.empty();) {
      std::string_view line = take_field(rest, "\n");
      if (consume(line, "oom_kill ")) return parse_index(line).value_or(0);
    }
    return 0;
  }

 private:
  std::string file_;
};

}  // namespace roster::detail
