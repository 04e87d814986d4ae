#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <roster/meeting/meet_options.hpp>
#include <roster/run/lease.hpp>

namespace roster {

/// How `run_job` starts, stops and restarts a job. All hosts must give the same `max_restarts`,
/// `restart_window`, `fatal_statuses`, `grace`, `lease`, `master_addr` and `master_port`, and judge
/// hangs alike.
struct run_options {
  /// Who must come. Here a member is a host.
  meet_options meeting{};
  /// How long to wait for each meeting. A spare host waits for as long as the job runs without it.
  clock::duration meeting_timeout = default_wait_timeout;
  /// The workers on this host, such as `process_count` gives; 0 for as many as the source lists.
  std::int32_t processes = 0;
  /// How many times the whole job may restart after a worker has failed. Restarts for a change of
  /// hosts do not count.
  std::uint32_t max_restarts = 0;
  /// The pause before a restart doubles while the job keeps failing, up to this.
  clock::duration longest_backoff = std::chrono::seconds{15};
  /// How long workers have between SIGTERM and SIGKILL. What a successful worker leaves running
  /// has as long to end by itself.
  clock::duration grace = std::chrono::seconds{30};
  /// A folder that gets a file for each worker and round; empty for none.
  std::string log_dir{};
  /// A lease that the leader must hold to run a round. With a lease, no majority is needed.
  any_lease lease{};
  /// The coordinator's host; empty for rank 0's.
  std::string master_addr{};
  /// The coordinator's port; by default a free one, chosen anew for each round.
  std::optional<std::uint16_t> master_port{};
  /// Once the context is cancelled, this is asked again and again which signal the workers are to
  /// get. By default SIGTERM.
  std::function<int()> stop_signal{};
  /// Called before each round's workers start, with a task for every worker of the job. This host's
  /// workers are the cluster's `self_candidates()`. They start once it has returned.
  std::function<void(std::uint64_t round, const resolution& cluster)> on_round{};
  /// A file to which this host's events are appended, as lines of JSON; empty for none. `log_dir`
  /// keeps them too.
  std::string events{};
  /// Whether to wait for a lost agent's replacement even under a batch scheduler, which starts
  /// none.
  bool wait_for_replacement = false;
  /// The reading end of a pipe, or -1. Each byte that comes is the number of a signal, which this
  /// host's workers then get while the job goes on. A signal's handler may write to the other end.
  int signal_pipe = -1;
  /// Only output that holds this text is progress; by default any output of a rank is.
  std::string progress{};
  /// The shortest time without progress that gets a warning. A job with a slow rhythm gets longer.
  clock::duration hang_warning = std::chrono::minutes{3};
  /// A round that has made no progress for this long fails with the status 124.
  std::optional<clock::duration> hang_timeout{};
  /// The same before a round's first progress; by default ten times `hang_timeout`.
  std::optional<clock::duration> start_timeout{};
  /// A line for `sh`. This host joins a round only if that succeeds here.
  std::string check{};
  /// A check that takes longer has failed.
  clock::duration check_timeout = std::chrono::seconds{60};
  /// The GPUs that this host has at the start, if known. With fewer it is no use as a spare.
  std::int32_t gpus = 0;
  /// A worker that fails with one of these statuses ends the job, whatever `max_restarts` is.
  std::vector<int> fatal_statuses{};
  /// `max_restarts`, which may then be at most 1,000, counts only the restarts within this time.
  std::optional<clock::duration> restart_window{};
  /// If this or the next is not empty, only these ranks' output is passed on. Log files, progress
  /// and the report of a failure still have every worker's.
  std::vector<std::int32_t> shown_ranks{};
  /// The same by local rank, and so on every host.
  std::vector<std::int32_t> shown_local_ranks{};
  /// The workers' `ROLE_NAME`. `ROLE_RANK` counts all workers, whatever their roles.
  std::string role = "default";
  /// Python modules. For each worker, an interpreter that has imported them waits for the next
  /// round. The command must be Python itself.
  std::vector<std::string> preload{};
};

/// How a job has ended for this host. Unless the host has left early, it is the same on every host,
/// apart from what each has lost or killed.
struct job_outcome {
  /// 0 if every ranked worker has exited with 0. Otherwise the status of the worker that
  /// caused the failure, 128 plus the signal that ended it, or 124 after a hang. If none failed but
  /// output was lost, it is 1. After a planned end it is 143, as after SIGTERM.
  int status = 0;
  /// That worker's rank, host, ending and last lines, and what output was lost; empty if
  /// neither has happened.
  std::string failure{};
  /// Names the processes that this host had to kill in the last round; empty if there were none.
  std::string killed{};
  /// Says that the job was stopped, or that this host was drained or had a notice from its cloud;
  /// otherwise empty.
  std::string planned_end{};
};

}  // namespace roster
