#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <roster/os/detail/child.hpp>
#include <roster/run/detail/process/own_children.hpp>

namespace roster::detail {

/// The reaper's children that wait for a later round, and that the end of this one must spare. Each
/// has a session of its own.
class held_children {
 public:
  void add(child process) {
    const pid_t id = process.id();
    held_.emplace(id, std::move(process));
  }

  /// Nothing if it has been reaped.
  std::optional<child> take(pid_t id) {
    auto found = held_.extract(id);
    if (!found) return std::nullopt;
    return std::move(found.mapped());
  }

  /// It does not wait, since the reaper has a deadline to keep.
  void kill(pid_t id) const {
    if (held_.count(id) != 0) ::kill(-id, SIGKILL);
  }

  /// Reaps a child that has ended, if it is one of these, and kills what it has started.
  bool reap(pid_t id) {
    auto ended = take(id);
    if (ended) ended->kill();
    return ended.has_value();
  }

  std::size_t size() const { return held_.size(); }

  /// This process's other children.
  std::vector<pid_t> others() const {
    std::vector<pid_t> all = own_children();
    if (held_.empty()) return all;
    const auto is_held = [this](pid_t id) { return held_.count(::getsid(id)) != 0; };
    all.erase(std::remove_if(all.begin(), all.end(), is_held), all.end());
    return all;
  }

  bool has_others() const { return held_.empty() ? has_child() : !others().empty(); }

 private:
  std::map<pid_t, child> held_;
};

}  // namespace roster::detail
