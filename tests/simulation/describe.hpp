#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <string>
#include <variant>

#include "timeline.hpp"

// Messages in a few words, for traces.
namespace simulation {

inline std::string in_seconds(duration length) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.3f", std::chrono::duration<double>{length}.count());
  return text.data();
}

inline std::string name_of(protocol::refusal_reason why) {
  constexpr std::array seen{
      "untried",      "closed",        "refused",        "silent",          "mute",
      "unknown_name", "not_roster",    "another_secret", "another_version", "stopping",
      "second_claim", "yet_to_accept", "checking",       "set_aside"};
  constexpr std::array answered{
      "probed",       "taken",           "leaving",          "led_by_another",  "elsewhere",
      "another_list", "other_settings",  "another_job",      "another_command", "concluded",
      "running",      "unlisted_leader", "unverified_leader"};
  const auto value = static_cast<std::size_t>(why);
  const auto first_answered = static_cast<std::size_t>(protocol::refusal_reason::probed);
  return value < first_answered ? seen.at(value) : answered.at(value - first_answered);
}

inline std::string name_of(protocol::stop_cause cause) {
  constexpr std::array names{"unknown",
                             "failed",
                             "left",
                             "gone",
                             "silent",
                             "grows",
                             "lease_lost",
                             "no_majority",
                             "different_collectives",
                             "too_many_bytes",
                             "dropped",
                             "out_of_step",
                             "deadline_passed",
                             "stop_asked",
                             "restart_asked"};
  return names.at(static_cast<std::size_t>(cause));
}

inline std::string name_of(protocol::obstacle which) {
  constexpr std::array names{"none",  "job_has_started", "list_has_shrunk",   "settling",
                             "lease", "last_round",      "may_have_finished", "pause"};
  return names.at(static_cast<std::size_t>(which));
}

inline std::string name_of(protocol::lease_request::kind what) {
  constexpr std::array names{"acquire", "renew", "release", "record_success"};
  return names.at(static_cast<std::size_t>(what));
}

namespace details {

using roster::detail::cat;

inline std::string of(const protocol::invite& asked) {
  return cat(asked.probe ? " probe" : "",
             asked.from.term != 0 ? cat(" term=", asked.from.term) : "",
             asked.from.running ? " running" : "", asked.wants_list ? " wants_list" : "");
}

inline std::string of(const protocol::invite_ok& member) {
  const auto& last = member.started;
  return cat(last ? cat(" started=", last->id.number, last->finished ? " finished" : "") : "",
             member.accepted ? cat(" accepted=", member.accepted->id.number) : "",
             member.promised != duration{} ? " promised=" + in_seconds(member.promised) : "");
}

inline std::string of(const protocol::refusal& no) {
  return cat(" ", name_of(no.why), no.result ? " with the result" : "",
             no.list ? " with the list" : "");
}

inline std::string of(const protocol::heartbeat& beat) {
  const std::string length =
      beat.valid_for == duration::max() ? "ever" : in_seconds(beat.valid_for);
  return cat(beat.promise_at != 0 ? " promise?" : "", beat.echo != 0 ? " valid_for=" + length : "");
}

inline std::string of(const protocol::heartbeat_ok& answer) {
  return answer.promise_at != 0 ? " promise" : "";
}

inline std::string of(const protocol::take_over& asked) {
  return cat(" term=", asked.term, asked.has_waited ? " has_waited" : "");
}

inline std::string of(const protocol::will& left) {
  return left.said.who == 0 ? " revoked" : "";
}

inline std::string of(const protocol::assignment& given) {
  return given.own.empty() ? "" : cat(" position=", given.own.front());
}

inline std::string of(const protocol::propose& asked) {
  const protocol::proposal& head = asked.list->head;
  return cat(" round=", head.id.number, " members=", head.members, " witnesses=", head.witnesses,
             " entries_sent=", asked.list->added ? asked.list->added->items.size() : 0);
}

inline std::string of(const protocol::accept& yes) {
  return cat(" round=", yes.round);
}

inline std::string of(const protocol::commit& go) {
  return cat(" round=", go.round);
}

inline std::string of(const protocol::report& news) {
  return news.failure ? " failed" : " succeeded";
}

inline std::string of(const protocol::stop& why) {
  return cat(" ", name_of(why.cause), why.who.address.empty() ? "" : " who=", why.who.address);
}

inline std::string of(const protocol::job_result& ended) {
  return ended.failure ? " failed" : " succeeded";
}

inline std::string of(const protocol::status& told) {
  std::string text = told.running_round != 0 ? cat(" running_round=", told.running_round) : "";
  for (const auto& each : told.tallies) text += cat(" ready=", each.ready, "/", each.wanted.min);
  for (const auto& each : told.absent) text += cat(" ", name_of(each.why), "=", each.who.count);
  if (told.collective) text += cat(" late=", told.collective->late.count);
  if (told.held_by != protocol::obstacle::none) text += " held_by=" + name_of(told.held_by);
  return text;
}

inline std::string of(const protocol::leaving& why) {
  constexpr std::array names{"", " drained", " notice", " job_stopped"};
  return names.at(static_cast<std::size_t>(why.reason));
}

inline std::string of(const protocol::release& told) {
  return of(told.why);
}

inline std::string of(const protocol::end_warning& told) {
  return told.cause.empty() ? " withdrawn" : " time_left=" + in_seconds(told.time_left);
}

inline std::string of(const protocol::control_request& asked) {
  constexpr std::array names{" status", " stop", " restart", " drain "};
  return names.at(static_cast<std::size_t>(asked.kind)) + asked.host;
}

inline std::string of(const protocol::control_reply& given) {
  constexpr std::array names{
      "unsupported",    "done",           "target_found",     "target_leaves", "target_is_asker",
      "target_unknown", "target_missing", "target_is_needed", "no_leader"};
  return cat(" ", names.at(static_cast<std::size_t>(given.outcome)),
             given.untold.count != 0 ? cat(" untold=", given.untold.count) : "");
}

inline std::string of(const protocol::host_loss& news) {
  return of(news.what);
}

inline std::string of(const protocol::check_result& found) {
  constexpr std::array names{" done", " due", " first"};
  return cat(names.at(static_cast<std::size_t>(found.state)), found.fault ? " fault" : "");
}

inline std::string of(const protocol::blame& told) {
  return told.why ? " lasts=" + in_seconds(told.lasts) : " cleared";
}

inline std::string of(const protocol::host_set_aside& news) {
  return " " + news.host;
}

inline std::string of(const protocol::survey_result& given) {
  if (!given.has_round) return " no round";
  return cat(" answers=", given.answers.size(), " silent=", given.silent.count);
}

template <class Plain>
std::string of(const Plain&) {
  return "";
}

}  // namespace details

inline std::string describe(const protocol::message& said) {
  constexpr std::array names{
      "unknown",         "invite",         "invite_ok",    "refusal",   "verify",
      "verify_ok",       "heartbeat",      "heartbeat_ok", "take_over", "farewell",
      "ready",           "assignment",     "propose",      "accept",    "commit",
      "readmit",         "report",         "leaving",      "stop",      "stop_ok",
      "job_result",      "job_result_ok",  "dismiss",      "turn_away", "contribute",
      "gathered",        "status",         "will",         "will_ok",   "end_warning",
      "control_request", "control_reply",  "release",      "host_loss", "check_result",
      "blame",           "host_set_aside", "verdict",      "survey",    "survey_answer",
      "survey_result"};
  static_assert(names.size() == std::variant_size_v<protocol::message>);
  return names.at(said.index()) + std::visit([](const auto& x) { return details::of(x); }, said);
}

}  // namespace simulation
