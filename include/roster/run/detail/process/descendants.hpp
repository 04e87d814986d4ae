#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <roster/printable.hpp>
#include <roster/run/detail/process/process_view.hpp>

namespace roster::detail {

/// A living process below this one.
struct descendant {
  pid_t id;
  std::string name;  ///< Such as `python upload.py (pid 71)`.
};

/// A process's program, with its first argument if that names a file, since others may hold a
/// secret.
inline std::string program_of(pid_t id) {
  const std::string folder = cat("/proc/", id, "/");
  std::string line = os::read_file(folder + "cmdline").value_or({});
  // It is empty once the main thread has gone.
  if (line.empty()) line = std::string{trim(os::read_file(folder + "comm").value_or({}))};
  constexpr std::string_view separators{"\0 ", 2};
  std::string_view rest = line;
  const std::string program = printable(std::string{last_segment(take_field(rest, separators))});
  const std::string_view argument = take_field(rest, separators);
  const std::string path = cat(folder, starts_with(argument, "/") ? "root" : "cwd/", argument);
  const bool is_file =
      !argument.empty() && made_of(argument, "._-/") && ::access(path.c_str(), F_OK) == 0;
  return is_file ? cat(program, " ", last_segment(argument)) : program;
}

/// Its id alone must do if /proc does not describe it.
inline descendant name_process(pid_t id) {
  const std::string program = proc_is_usable() ? program_of(id) : std::string{};
  return {id, program.empty() ? cat("pid ", id) : cat(program, " (pid ", id, ")")};
}

/// The names of the first few, and how many more there are.
inline std::string names_of(const std::vector<descendant>& processes) {
  const std::size_t shown = std::min<std::size_t>(processes.size(), 16);
  std::string names;
  for (std::size_t i = 0; i < shown; ++i)
    names.append(i == 0 ? "" : ", ").append(processes[i].name);
  return shown == processes.size() ? names : cat(names, " and ", processes.size() - shown, " more");
}

/// These children and all below them, parents first. It is for reports only: the ids may pass to
/// strangers.
inline std::vector<descendant> living_descendants(const std::vector<pid_t>& children) {
  std::vector<descendant> found;
  std::vector<process_view> family;
  for (const pid_t id : children) {
    if (const auto child = view_process(id)) family.push_back(*child);
  }
  for (const process_view& each : with_descendants(family)) found.push_back(name_process(each.id));
  return found;
}

}  // namespace roster::detail
