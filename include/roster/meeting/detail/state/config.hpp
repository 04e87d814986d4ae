#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <roster/detail/time.hpp>
#include <roster/meeting/detail/wire/election_messages.hpp>
#include <roster/ops/quorum.hpp>
#include <roster/result.hpp>
#include <roster/task_id.hpp>

namespace roster::detail::protocol {

/// What a member knows of its own task before anyone has called it.
struct self_claim {
  std::optional<task_id> task{};
  std::size_t launcher_rank = 0;
  std::size_t launcher_size = 0;  // The rank counts only in a listing of this size.
  std::optional<std::size_t> local_rank{};
};

/// What one member's program has said of the end of its work.
struct member_report {
  incarnation who = 0;
  payload said{};
};

/// A round that a member's failure has ended, once the work of all who are in touch has stopped.
struct failed_round {
  shared_proposal list;
  member_report first;  // The failure that came first.
  duration ran_for{};
  bool counts = true;  // It does not if a member was lost too, which would explain it.
  std::vector<member_report> endings{};  // From each member's `ready`.
};

/// What the program makes of that. If the failure does not count, only `cause` is used.
struct failure_decision {
  bool ends_job = false;
  payload notes{};         // For the next proposal.
  duration pause{};        // Before it.
  payload cause{};         // Empty if it is the failure that came first.
  incarnation blamed = 0;  // A member to set aside.
  std::string blamed_for{};
  duration blame_lasts{};
  incarnation cleared = 0;  // A member that was blamed wrongly.
};

/// One member's settings.
struct config {
  std::uint64_t job = 0;      // Members of other jobs are strangers.
  std::uint64_t command = 0;  // 0 fits every command.
  /// What it will become, even where a run id lets commands differ. It tells a member that has been
  /// restarted from the next step of a script.
  std::uint64_t command_line = 0;
  std::vector<setting> settings;
  std::uint16_t port = 0;
  bool has_secret = false;

  std::vector<quorum> quorums;
  bool majority = true;
  bool leased = false;
  duration settle{};

  bool metered = false;
  std::optional<duration> interval;
  bool preferred_leader = false;
  duration longest_wait_to_lead = duration::max();
  duration heartbeat_timeout{};

  self_claim claim;
  bool by_host = false;      // A member is a host with all its tasks, and not one task.
  bool whole_hosts = false;  // A host's members are taken all together, or not at all.
  std::uint16_t tasks = 0;   // How many this member stands for; 0 leaves it to the source.

  /// The first round that starts is the last, so nobody needs a deadline or waits as a spare.
  bool single_round = false;
  /// How long a member that is in touch may take to stop its work.
  duration longest_stop{};
  /// Whether the program checks its host before each round; see `check_due`.
  bool checks_host = false;
  /// Whether a round's first failure ends the job, whatever its cause. This is asked before the
  /// work has stopped, so that the loss of a leader meanwhile does not bring another round. These
  /// functions run on the node's thread.
  std::function<bool(const payload& notes, const payload& failure)> is_last_failure;
  /// Without it, every failure is followed by another round.
  std::function<failure_decision(const failed_round& round)> judge_failure;
  /// A last check of a list before this member accepts it. If it fails, the member gives up.
  std::function<result<void>(const proposal& list, const positions& own)> check_list;

  /// Whether one host may have several members, which meet round after round.
  bool has_rounds_of_tasks() const { return !by_host && !single_round; }
  /// The work runs in the member's own process, so no reaper says its farewell.
  bool leaves_will() const { return has_rounds_of_tasks(); }
  /// After a loss, those who are left do not wait `settle` for a replacement.
  bool shrinks_at_once() const { return has_rounds_of_tasks(); }
};

}  // namespace roster::detail::protocol
