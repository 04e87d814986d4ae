#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/os/detail/descriptor.hpp>
#include <roster/os/detail/folder_names.hpp>
#include <roster/os/detail/signal_block.hpp>
#include <roster/os/read_file.hpp>
#include <roster/run/detail/process/own_children.hpp>

// Looks at and signals processes that need not be children of this one.
namespace roster::detail {

constexpr std::uint64_t signal_bit(int signal) {
  return signal >= 1 && signal <= 64 ? std::uint64_t{1} << static_cast<unsigned>(signal - 1) : 0;
}

/// A living process, as it was at one moment.
struct process_view {
  pid_t id = 0;
  std::uint64_t started = 0;  ///< It tells this process from a later one with the same id.
  pid_t parent = 0;
  pid_t session = 0;
  char state = 'S';
  std::uint64_t blocked = 0;
  std::uint64_t ignored = 0;
  std::uint64_t caught = 0;

  bool blocks(int signal) const { return (blocked & signal_bit(signal)) != 0; }
  bool ignores(int signal) const { return (ignored & signal_bit(signal)) != 0; }
  bool catches(int signal) const { return (caught & signal_bit(signal)) != 0; }
};

/// Empty if it cannot be read.
inline std::string process_file(pid_t id, std::string_view name) {
  return os::read_file(cat("/proc/", id, "/", name)).value_or({});
}

/// Where a link such as `exe` leads; empty if it cannot be read.
inline std::string process_link(pid_t id, std::string_view name) {
  char path[4096];
  const auto size = ::readlink(cat("/proc/", id, "/", name).c_str(), path, sizeof path);
  return size > 0 ? std::string(path, static_cast<std::size_t>(size)) : std::string{};
}

/// Reads /proc/ID/stat. A process that has ended gives nothing.
inline std::optional<process_view> parse_process(std::string_view stat) {
  const std::size_t end_of_name = stat.rfind(") ");
  if (end_of_name == std::string_view::npos) return std::nullopt;
  std::array<std::string_view, 35> fields{};  // Numbered as in proc(5).
  fields[1] = stat;
  std::string_view rest = stat.substr(end_of_name + 2);
  for (std::size_t i = 3; i < fields.size(); ++i) fields[i] = take_field(rest, " ");
  const auto number = [&fields](std::size_t i) {
    std::uint64_t value = 0;
    std::from_chars(fields[i].data(), fields[i].data() + fields[i].size(), value);
    return value;
  };
  const auto id = [&number](std::size_t i) { return static_cast<pid_t>(number(i)); };
  const char state = fields[3].empty() ? 'X' : fields[3].front();
  // A process whose main thread has gone looks like a zombie too.
  if (state == 'X' || (state == 'Z' && number(20) < 2)) return std::nullopt;
  return process_view{id(1), number(22), id(4), id(6), state, number(32), number(33), number(34)};
}

/// It is not if it is missing, is another namespace's, or leaves out the masks, as a sandbox's may.
inline bool proc_is_usable() {
  static const bool usable = [] {
    const signal_block blocked;
    const auto thread = ::syscall(SYS_gettid);
    const auto self =
        parse_process(os::read_file(cat("/proc/self/task/", thread, "/stat")).value_or({}));
    return self && self->id == thread && self->blocks(SIGTERM);
  }();
  return usable;
}

/// Without a usable /proc, only children are seen, and they are taken to catch every signal.
inline std::optional<process_view> view_process(pid_t id) {
  if (proc_is_usable()) return parse_process(process_file(id, "stat"));
  if (!has_child(P_PID, id)) return std::nullopt;
  return process_view{id, 0, ::getpid(), ::getsid(id), 'S', 0, 0, ~std::uint64_t{0}};
}

/// The same process as it is now, unless it has ended.
inline std::optional<process_view> view_again(const process_view& process) {
  const auto now = view_process(process.id);
  return now && now->started == process.started ? now : std::nullopt;
}

inline bool is_living(const process_view& process) {
  return view_again(process).has_value();
}

inline std::vector<process_view> children_of(const process_view& parent) {
  std::vector<process_view> children;
  if (!proc_is_usable()) return children;
  const auto add_if_child = [&](std::string_view name) {
    const auto found = view_process(parse_index(name).value_or(0));
    if (found && found->parent == parent.id) children.push_back(*found);
  };
  if (::access("/proc/thread-self/children", R_OK) == 0) {
    for (const std::string& thread : folder_names(cat("/proc/", parent.id, "/task"))) {
      const std::string listed = process_file(parent.id, cat("task/", thread, "/children"));
      for (std::string_view rest = listed; !rest.empty();) add_if_child(take_field(rest, " "));
    }
  } else {
    for (const std::string& name : folder_names("/proc")) add_if_child(name);
  }
  // Otherwise they may be the children of a stranger that has taken the id.
  if (!is_living(parent)) children.clear();
  return children;
}

/// These processes and all below them. Parents come before their children.
inline std::vector<process_view> with_descendants(std::vector<process_view> family) {
  for (std::size_t i = 0; i < family.size(); ++i) {
    for (const process_view& child : children_of(family[i])) family.push_back(child);
  }
  return family;
}

/// Does nothing if the process has ended. The pidfd holds on to it from before that check. Without
/// one, as before Linux 5.3, its id would have to be reused between the check and the signal.
inline void signal_process(const process_view& process, int signal) {
#ifdef SYS_pidfd_open
  const descriptor handle{static_cast<int>(::syscall(SYS_pidfd_open, process.id, 0U))};
  if (handle && is_living(process) &&
      ::syscall(SYS_pidfd_send_signal, handle.get(), signal, nullptr, 0U) == 0) {
    return;
  }
#endif
  if (is_living(process)) ::kill(process.id, signal);
}

}  // namespace roster::detail
