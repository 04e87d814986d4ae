#pragma once

#include <sys/signalfd.h>

#include <chrono>
#include <map>

#include <roster/context.hpp>
#include <roster/run/detail/process/process_view.hpp>

namespace roster::detail {

/// Unless it tracks processes by cgroup, Slurm signals every descendant of a task, the deepest
/// first. The reaper is one, so it can tell that the workers already have what the agent is about
/// to pass on. No other sender proves that: `kill $(pidof roster)` reaches no worker.
class slurm_signals {
 public:
  /// Takes a signal that the reaper has got itself.
  void note(const signalfd_siginfo& got) {
    if (process_file(static_cast<pid_t>(got.ssi_pid), "comm") != "slurmstepd\n") return;
    fresh_until_[static_cast<int>(got.ssi_signo)] = from_now(std::chrono::seconds{2});
  }

  bool has_just_sent(int signal) const {
    const auto found = fresh_until_.find(signal);
    return found != fresh_until_.end() && clock::now() < found->second;
  }

 private:
  std::map<int, clock::time_point> fresh_until_;
};

}  // namespace roster::detail
