#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <roster/meeting/signer.hpp>
#include <roster/ops/wait_options.hpp>

namespace roster {

/// The port on which members listen, unless another is given.
inline constexpr std::uint16_t default_meeting_port = 27100;

/// Who must come to a meeting, and how they find and trust each other.
struct meet_options {
  /// How many members must have come. A job that no quorum covers needs all of its members. If the
  /// source cannot tell how many those are, a quorum is required. All members must give the same
  /// quorums.
  std::vector<quorum> quorums{};
  /// How long the members must stay the same before fewer than a quorum's `max` will do.
  clock::duration settle = std::chrono::seconds{30};
  /// The pause between the leader's looks at the source. By default from half a second to two.
  std::optional<clock::duration> interval{};
  /// The port to listen on, which must be the same for all members. Those that share a host take
  /// the lowest free ports from here up. A member that is alone may give 0, for any port.
  std::uint16_t port = default_meeting_port;
  /// The IP address to listen on. By default it is all of this machine's or, for a list of loopback
  /// addresses, only those.
  std::string listen_address{};
  /// Keeps this job apart from others on the same hosts. By default `ROSTER_RUN_ID`, else the
  /// number of the job and its step in Slurm, or of the job in PBS or LSF. Under `run_job`, hosts
  /// that are given one may run different commands.
  std::string run_id{};
  /// Authenticates every frame. Without one, a member trusts the machines that its source lists.
  any_signer signer{};
  /// The task that this process must be, as the source numbers it.
  std::optional<task_id> task{};
  /// Whether this member reads the source at once, and leads. The others still can if it fails.
  bool lead = false;
  /// Whether half of the listed members, or fewer, may start. Two such groups can then both run.
  bool allow_minority = false;
  /// A member that has been silent for this long counts as gone. All members must give the same
  /// value.
  clock::duration heartbeat_timeout = std::chrono::seconds{10};
  /// Called when there is news of who is missing, and each second while there is none.
  std::function<void(const wait_progress&)> on_progress{};
};

namespace detail {

/// The run id to use: from the options, or else from the environment; empty if there is none.
inline std::string run_id_of(const meet_options& options, const context& ctx = {}) {
  if (!options.run_id.empty()) return options.run_id;
  for (const char* name : {"ROSTER_RUN_ID", "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"}) {
    if (auto value = ctx.env(name)) return *value;
  }
  return {};
}

}  // namespace detail

}  // namespace roster
