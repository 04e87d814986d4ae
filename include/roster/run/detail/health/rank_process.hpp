#pragma once

#include <sys/syscall.h>

#include <algorithm>
#include <string>
#include <vector>

#include <roster/run/detail/process/process_habits.hpp>

// Finds, below a worker, the process that does the rank's work.
namespace roster::detail {

/// It goes by the program's file, since a process may change its title.
inline bool is_python(const process_view& process) {
  return starts_with(last_segment(process_link(process.id, "exe")), "python");
}

/// The kernel's function in which the main thread sleeps; empty if that is not shown.
inline std::string wait_channel_of(const process_view& process) {
  const std::string name = process_file(process.id, "wchan");
  // The compiler adds suffixes, which differ among kernels.
  return name == "0" ? "" : name.substr(0, name.find('.'));
}

/// What a script has started with `&` comes last, since that is usually a helper.
inline std::vector<process_view> children_in_order(const process_view& parent) {
  std::vector<process_view> children = children_of(parent);
  if (kind_of(parent) != process_kind::shell) return children;
  std::stable_partition(children.begin(), children.end(), [&parent](const process_view& each) {
    return !is_in_background(each, parent);
  });
  return children;
}

inline bool has_one_thread(const process_view& process) {
  return folder_names(cat("/proc/", process.id, "/task")).size() == 1;
}

/// The processes from the rank's Python up to `top`; none if it has no Python. That is the topmost
/// one, unless it has only launched another: it waits for that, or lacks the threads that every
/// framework starts while the other has some.
inline std::vector<process_view> path_to_python(const process_view& top) {
  const bool is_one = is_python(top);
  const bool only_waits = !is_one || wait_channel_of(top) == "do_wait";
  if (!only_waits && !has_one_thread(top)) return {top};
  for (const process_view& child : children_in_order(top)) {
    const std::string command = command_of(child);
    if (is_one && (command == command_of(top) || contains(command, "from multiprocessing")))
      continue;
    std::vector<process_view> path = path_to_python(child);
    if (path.empty() || (!only_waits && has_one_thread(path.front()))) continue;
    path.push_back(top);
    return path;
  }
  return is_one ? std::vector{top} : std::vector<process_view>{};
}

/// The first program below a worker's shells.
inline process_view first_program(const process_view& top) {
  if (kind_of(top) == process_kind::program) return top;
  const auto children = children_in_order(top);
  return children.empty() ? top : first_program(children.front());
}

/// Whether a debugger holds a process, or it waits for keys. `pdb` does the latter.
inline bool is_in_debugger(const process_view& process) {
  if (process.state == 't') return true;
  if (!starts_with(process_file(process.id, "syscall"), cat(SYS_read, " 0x0 "))) return false;
  const std::string input = process_link(process.id, "fd/0");
  return starts_with(input, "/dev/pts/") || starts_with(input, "/dev/tty");
}

}  // namespace roster::detail
