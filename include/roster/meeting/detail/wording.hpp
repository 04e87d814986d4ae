#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <roster/error.hpp>
#include <roster/limits.hpp>
#include <roster/meeting/detail/wire/round_messages.hpp>
#include <roster/meeting/detail/wire/status.hpp>
#include <roster/option_name.hpp>

// What the protocol says, in words for a user. A later release may send a value that has none here.
namespace roster::detail::protocol {

/// What a member stands for.
enum class member_kind { task, host };

inline const char* noun_of(member_kind kind) {
  return kind == member_kind::host ? "host" : "member";
}

inline const char* describe(refusal_reason why) {
  switch (why) {
    case refusal_reason::untried:
    case refusal_reason::silent:
      return "silent";
    case refusal_reason::mute:
      return "silent, though the port is open";
    case refusal_reason::closed:
      return "hung up";
    case refusal_reason::refused:
      return "refusing connections";
    case refusal_reason::unknown_name:
      return "unknown to DNS";
    case refusal_reason::not_roster:
      return "another program has the port";
    case refusal_reason::another_secret:
      return "another secret";
    case refusal_reason::another_version:
      return "another version of roster";
    case refusal_reason::stopping:
      return "still busy with its last round";
    case refusal_reason::second_claim:
      return "a second process for a task that has already joined";
    case refusal_reason::yet_to_accept:
      return "yet to accept the list";
    case refusal_reason::checking:
      return "running its check";
    case refusal_reason::set_aside:
      return "set aside";
    case refusal_reason::probed:
      return "waiting";
    case refusal_reason::taken:
      return "the same process as another member";
    case refusal_reason::leaving:
      return "leaving";
    case refusal_reason::led_by_another:
      return "with another leader";
    case refusal_reason::elsewhere:
      return "a task that is listed at another address";
    case refusal_reason::another_list:
      return "another list";
    case refusal_reason::other_settings:
      return "other settings";
    case refusal_reason::another_job:
      return "another job";
    case refusal_reason::another_command:
      return "another command";
    case refusal_reason::concluded:
      return "finished already";
    case refusal_reason::running:
      return "running already";
    case refusal_reason::unlisted_leader:
      return "its source does not list the leader";
    case refusal_reason::unverified_leader:
      return "unable to check the leader against its source";
  }
  return "refusing to follow";
}

inline const char* name_of(collective_kind kind) {
  if (kind == collective_kind::barrier) return "barrier";
  if (kind == collective_kind::finish) return "finish";
  return kind == collective_kind::broadcast ? "broadcast" : "all_gather";
}

/// Such as `worker:3 (w-b7x1 at 10.0.0.4:27100)`.
inline std::string describe(const member_name& who) {
  const std::string where = cat(who.name, who.name.empty() ? "" : " at ", who.address);
  return who.job.empty() ? where : cat(who.job, ":", who.index, " (", where, ")");
}

inline std::string describe(const member_group& group) {
  if (group.names.empty()) return cat(group.count, " members");
  std::string text;
  for (const member_name& each : group.names) text += cat(text.empty() ? "" : ", ", describe(each));
  const std::size_t named = group.names.size();
  return group.count > named ? cat(text, " and ", group.count - named, " more") : text;
}

inline std::string describe(const open_collective& open) {
  return cat("still to call ", name_of(open.kind), ": ", describe(open.late));
}

inline std::string describe_count(const status& told) {
  std::string text;
  for (const auto& [wanted, ready] : told.tallies) {
    text += cat(text.empty() ? "" : ", ", ready, " of ", wanted.min);
    if (wanted.min != wanted.max) text += cat(" to ", wanted.max);
    text += wanted.job.empty() ? " members" : cat(" in job ", wanted.job);
  }
  text += told.tallies.empty() ? "no members are listed" : " have come";
  if (told.unlisted > 0) text += cat("; not listed: ", told.unlisted, " more");
  for (const pending_group& each : told.pending) {
    text += cat(&each == told.pending.data() ? "; not ready: " : ", ", each.who.count, " ",
                each.state, " (", describe(each.who), ")");
  }
  if (told.lacks_majority) {
    text += cat("; that is not a majority of the ", told.listed, " listed; give ",
                option_name{"meet_options::allow_minority"}, " to start without a majority");
  }
  return text;
}

inline std::string describe_unlisted(const status& told) {
  if (told.self == unlisted_as::other_task) {
    return cat("this member's task is listed at another address; the task comes from ",
               option_name{"meet_options::task"}, ", the source, a launcher's rank or LOCAL_RANK");
  }
  if (told.self == unlisted_as::displaced)
    return "another process of this job, or one that it started, has this host's place";
  const std::string usual = cat("no address of ", told.origin, " leads to it");
  return "this member is not listed: " + (told.exclusion.empty() ? usual : told.exclusion);
}

inline std::string describe_obstacle(const status& told, const char* noun) {
  switch (told.held_by) {
    case obstacle::job_has_started:
      return cat("the job has started without this member; if that is a different job, give each ",
                 "job its own ", option_name{"meet_options::run_id"});
    case obstacle::list_has_shrunk:
      return "the list has only just become shorter";
    case obstacle::settling:
      return "waiting for the list of members to stay the same for the settling time";
    case obstacle::lease:
      return told.lease_error.empty() ? "the engine of the lease has not answered"
                                      : told.lease_error;
    case obstacle::last_round:
      return cat("a ", noun, " of the last round may still be running");
    case obstacle::may_have_finished:
      return cat("waiting to hear whether the missing ", noun, "s have finished too");
    case obstacle::pause:
      return "pausing, since the job keeps failing";
    default:
      return "";
  }
}

inline std::string describe(const status& told, member_kind kind) {
  if (told.collective) return describe(*told.collective);
  if (told.running_round != 0)
    return cat("round ", told.running_round, " is running without this ", noun_of(kind));
  if (told.fingerprint.empty()) return told.source_error;
  std::string text =
      told.self == unlisted_as::listed ? describe_count(told) : describe_unlisted(told);
  bool has_other_command = false;
  for (const absentees& each : told.absent) {
    text += cat("; ", describe(each.why));
    if (!each.setting.empty()) text += cat(" (", option_name{each.setting}, ")");
    if (!each.fault.empty()) text += cat(" (", each.fault, ")");
    text += cat(": ", describe(each.who));
    has_other_command = has_other_command || each.why == refusal_reason::another_command;
  }
  if (has_other_command) {
    text += cat("; if the commands are meant to differ, give all members one ",
                option_name{"meet_options::run_id"});
  }
  for (const std::string& each : {describe_obstacle(told, noun_of(kind)), told.source_error}) {
    if (!each.empty()) text += "; " + each;
  }
  return text;
}

/// Such as `is being drained`.
inline std::string describe(const leaving& why) {
  if (why.reason == leave_reason::drained) return "is being drained";
  return why.notice.empty() ? "is leaving" : "is leaving before its " + why.notice;
}

/// Why a round has ended. Only the program can put a failure into words.
inline std::string describe(const stop& why, member_kind kind) {
  const char* const noun = noun_of(kind);
  const std::string who = describe(why.who);
  switch (why.cause) {
    case stop_cause::left:
      if (kind == member_kind::task) return who + " has left";
      return cat(who, " ", describe(why.left.value_or(leaving{})));
    case stop_cause::gone:
      return who + " has gone";
    case stop_cause::silent:
      return who + " has fallen silent";
    case stop_cause::grows:
      return cat("the job grows to ", why.new_size, " ", noun, "s");
    case stop_cause::lease_lost:
      return "the leader could not keep the lease: " +
             (why.lease_error.empty() ? "its engine has not answered" : why.lease_error);
    case stop_cause::no_majority:
      return cat("the leader has lost touch with too many of the job's ", noun, "s and spares");
    case stop_cause::different_collectives:
      return cat(who, " called ", name_of(why.called), " while ", describe(why.other), " called ",
                 name_of(why.collective.value_or(open_collective{}).kind));
    case stop_cause::too_many_bytes:
      return cat("the parts are over ", limits::gathered_bytes, " bytes in all");
    case stop_cause::dropped:
      return cat(who, " has lost this ", noun);
    case stop_cause::out_of_step:
      return who + " is out of step";
    case stop_cause::deadline_passed:
      return cat(who, " has not renewed this ", noun, "'s deadline in time");
    case stop_cause::stop_asked:
      return "a stop was asked for on " + who;
    case stop_cause::restart_asked:
      return "a restart was asked for on " + who;
    default:
      return "the leader has ended it";
  }
}

}  // namespace roster::detail::protocol
