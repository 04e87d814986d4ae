#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/os/read_file.hpp>

namespace roster::detail {

inline bool lists_controller(std::string_view names, std::string_view controller) {
  return contains(cat(",", names, ","), cat(",", controller, ","));
}

/// This process's group, from /proc/self/cgroup: in version 1's tree of `controller`, or without
/// one in version 2.
inline std::optional<std::string_view> cgroup_in(std::string_view table,
                                                 std::string_view controller) {
  while (!table.empty()) {
    std::string_view line = take_field(table, "\n");
    take_field(line, ":");
    if (lists_controller(take_field(line, ":"), controller)) return line;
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

/// The folders of this process's groups, of either version, that may have `controller`. Each is
/// followed by those above it. `root` stands for `/`.
inline std::vector<std::string> cgroup_folders(std::string_view controller,
                                               const std::string& root) {
  const std::string groups = os::read_file(root + "/proc/self/cgroup").value_or({});
  const std::string mounts = os::read_file(root + "/proc/self/mountinfo").value_or({});
  std::vector<std::string> found;
  for (std::string_view rest = mounts; !rest.empty();) {
    std::string_view line = take_field(rest, "\n");
    for (int skipped = 0; skipped < 3; ++skipped) take_word(line);
    const std::string top = mount_path(take_word(line));
    const std::string point = mount_path(take_word(line));
    while (!line.empty() && take_word(line) != "-") {
    }
    const std::string_view type = take_word(line);
    take_word(line);
    if (type != "cgroup2" && !(type == "cgroup" && lists_controller(line, controller))) continue;
    const auto own = cgroup_in(groups, type == "cgroup2" ? "" : controller);
    if (!own) continue;
    // A container's mount shows only a part of the tree.
    std::string_view path = *own;
    if (top != "/" && !(consume(path, top) && (path.empty() || path.front() == '/'))) continue;
    for (;; path = path.substr(0, path.rfind('/'))) {
      found.push_back(cat(root, point, path));
      if (!contains(path, "/")) break;
    }
  }
  return found;
}

}  // namespace roster::detail
