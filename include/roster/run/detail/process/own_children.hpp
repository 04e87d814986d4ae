#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <string>
#include <string_view>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/os/detail/folder_names.hpp>
#include <roster/os/read_file.hpp>

// For a subreaper, which inherits its descendants as their parents die. It signals only children
// and their groups: until it reaps a child, neither id can pass to a stranger.
namespace roster::detail {

/// Whether `waitid` knows such a child, living or dead.
inline bool has_child(idtype_t kind = P_ALL, pid_t id = 0) {
  siginfo_t unused{};
  return ::waitid(kind, static_cast<id_t>(id), &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/// A child that has ended, which is left to be reaped; or 0.
inline pid_t ended_child() {
  siginfo_t ended{};
  return ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 ? ended.si_pid : 0;
}

/// This process's children. Where the kernel does not list them, every process is checked.
inline std::vector<pid_t> own_children(const std::string& processes = "/proc") {
  std::vector<pid_t> children;
  if (!has_child()) return children;
  const auto add_if_child = [&children](std::string_view name) {
    const pid_t id = parse_index(name).value_or(0);
    if (id > 0 && has_child(P_PID, id)) children.push_back(id);
  };
  const std::string listed =
      os::read_file(cat(processes, "/self/task/", ::getpid(), "/children")).value_or({});
  for (std::string_view rest = listed; !rest.empty();) add_if_child(take_field(rest, " "));
  if (!children.empty()) return children;
  for (const std::string& name : folder_names(processes)) add_if_child(name);
  if (!children.empty()) return children;
  // /proc is missing, or is that of another namespace.
  const std::string limit = os::read_file("/proc/sys/kernel/pid_max").value_or({});
  const pid_t highest = parse_index(trim(limit)).value_or(1 << 22);
  for (pid_t id = 1; id <= highest; ++id) {
    if (has_child(P_PID, id)) children.push_back(id);
  }
  return children;
}

/// The group of a child, as `kill` takes it; or the child alone, if it is in this process's group.
inline pid_t group_target(pid_t id) {
  const pid_t group = ::getpgid(id);
  return group > 1 && group != ::getpgrp() ? -group : id;
}

/// Kills these children, and their groups.
inline void kill_children(const std::vector<pid_t>& children = own_children()) {
  for (const pid_t id : children) {
    ::kill(group_target(id), SIGKILL);
    ::kill(id, SIGKILL);  // It may have changed its group just now.
  }
}

/// Kills and reaps every descendant, one generation after another.
inline void kill_descendants() {
  do {
    while (::waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    kill_children();
  } while (::waitpid(-1, nullptr, 0) > 0);
}

}  // namespace roster::detail
