#pragma once

#include <optional>
#include <utility>
#include <variant>

#include <roster/meeting/detail/state/leader_state.hpp>
#include <roster/printable.hpp>

namespace roster::detail::protocol {

/// Takes what a leader's links bring. Steps that depend on several followers wait for its `tick`.
class leader_inbox {
 public:
  leader_inbox(const config& own, leader_state& state) : config_{own}, state_{state} {}

  void connected(link_id link) {
    peer* from = state_.table.find(link);
    if (from != nullptr && from->state == link_state::dialling) from->state = link_state::connected;
  }

  /// A process that has been suspended must not conclude that it has gone itself.
  void heard(link_id link, time_point now) {
    peer* from = state_.table.find(link);
    if (from == nullptr || !from->is_attached()) return;
    from->due = link == state_.calls.own_link() ? never : after(now, config_.heartbeat_timeout);
  }

  void receive(link_id link, message said, time_point now) {
    peer* from = state_.table.find(link);
    if (from == nullptr) return;
    const bool is_answer =
        std::holds_alternative<invite_ok>(said) || std::holds_alternative<refusal>(said);
    if (!from->is_attached() && !is_answer)
      return state_.lose(*from, {refusal_reason::not_roster}, now);
    const bool is_routine = std::holds_alternative<heartbeat_ok>(said) ||
                            std::holds_alternative<survey>(said) ||
                            std::holds_alternative<survey_answer>(said);
    if (!is_routine) state_.changed(now);
    std::visit([&](auto& body) { this->take(*from, body, now); }, said);
    heard(link, now);
  }

  void closed(link_id link, refusal_reason why, time_point now) {
    if (peer* from = state_.table.find(link)) state_.lose(*from, {why}, now);
  }

 private:
  void take(peer& from, invite_ok& member, time_point now) {
    if (from.is_attached()) return state_.lose(from, {refusal_reason::not_roster}, now);
    const bool is_own = member.who == state_.rounds.own_ballot.leader;
    state_.table.attach(from, std::move(member));
    heartbeat_sender::take_stamp(from, from.member.sent, now);
    if (!state_.rounds.welcome(from, now)) return state_.lose(from, {refusal_reason::closed}, now);
    if (from.at->entries.empty()) state_.rereads_left = leader_state::most_rereads;
    if (is_own) {
      if (auto twin = state_.calls.search.find_twin(from)) {
        state_.out.tell(cannot_start{std::move(*twin)});
        state_.has_resigned = true;
      }
      state_.calls.found_self(from, now);
    }
    lose_earlier_link(from, now);
  }

  void take(peer& from, refusal& no, time_point now) {
    state_.calls.search.note(no);
    state_.succession.saw_term(no.term);
    state_.restarted.take(state_.table, from, no, *state_.listing, now);
    no.list = nullptr;
    // Its answer was to a probe, which offers this leader's own command for every job.
    const bool was_probed = no.why == refusal_reason::probed && state_.is_confirmed();
    auto ended = std::exchange(no.result, std::nullopt);
    state_.lose(from, was_probed ? refusal{} : std::move(no), now);
    if (ended) state_.rounds.adopt_result(std::move(*ended), now);
  }

  void take(peer& from, ready& said, time_point now) {
    if (state_.is_running() && !from.assigned.empty() && !from.is_leaving) {
      return state_.lose(from, {refusal_reason::closed}, now);
    }
    state_.rounds.take(from, said, now);
  }

  void take(peer& from, leaving& why, time_point now) {
    from.is_leaving = true;
    from.at->left = leaving{why.reason, printable(std::move(why.notice))};
    state_.requests.note_leaving(from.member.who);
    state_.rounds.lose(from, stop_cause::left, now);
    if (from.readiness) state_.rounds.history.note_stopped(from);
    // A round that runs takes it off its count of witnesses instead.
    if (!state_.is_running()) state_.rounds.history.note_spare_leaves(from);
  }

  void take(peer&, const farewell& said, time_point now) {
    state_.rounds.history.learn(said);
    state_.requests.note_leaving(said.who);
    state_.table.for_each([&](peer& each) {
      if (each.is_attached() && each.member.who == said.who) {
        if (!state_.is_running()) state_.rounds.history.note_spare_leaves(each);
        if (said.has_left) state_.rounds.lose(each, stop_cause::left, now);
        state_.lose(each, {refusal_reason::closed}, now);
      }
      each.at->forget_spare(said.who);
    });
  }

  void take(peer& from, const heartbeat_ok& answer, time_point now) {
    heartbeat_sender::take(from, answer, now);
    // A spare, a commit, or the deadline of one who is stopping may be waiting for it.
    if (state_.is_running() ? state_.awaits_heartbeats : answer.promise_at != 0 || from.has_work())
      state_.wake.by(now);
    if (answer.moved_to && state_.table.move(from, *answer.moved_to)) state_.changed(now);
  }

  static void take(peer& from, end_warning& told, time_point now) {
    from.end_cause = printable(std::move(told.cause));
    from.ends_at = after(now, told.time_left);
  }

  void take(peer& from, control_request& asked, time_point now) {
    if (config_.by_host) state_.requests.take(from, std::move(asked), now);
  }

  void take(peer& from, check_result& found, time_point now) {
    if (!config_.by_host) return;
    if (found.fault) found.fault->text = printable(std::move(found.fault->text));
    from.check = std::move(found);
    // It has crossed the proposal, which was made on an older result.
    if (state_.rounds.current() == phase::proposing && !from.assigned.empty() && !from.is_fit())
      state_.rounds.end_round({}, now);
  }

  void take(peer& from, blame& told, time_point now) {
    if (!config_.by_host) return;
    if (told.why) told.why->text = printable(std::move(told.why->text));
    from.take(told, now);
  }

  void take(peer& from, survey& asked, time_point now) {
    state_.surveys.take(from, std::move(asked), now);
  }
  void take(peer& from, survey_answer& given, time_point) {
    state_.surveys.take(from, std::move(given));
  }
  void take(peer& from, const accept& yes, time_point) { state_.rounds.take(from, yes); }
  void take(peer& from, report& news, time_point now) { state_.rounds.take(from, news, now); }
  void take(peer& from, contribute& part, time_point now) { state_.rounds.take(from, part, now); }
  void take(peer& from, const job_result_ok& ok, time_point) { state_.rounds.take(from, ok); }
  static void take(peer& from, const stop_ok&, time_point) { from.owes_stop_ok = false; }
  void take(peer&, const unknown_message&, time_point) {}

  template <class LeadersOwn>
  void take(peer& from, const LeadersOwn&, time_point now) {
    state_.lose(from, {refusal_reason::not_roster}, now);
  }

  // A member that tells of this round on a new link has closed the one on which it was given its
  // rank. Until that showed, it would pass for a spare.
  void lose_earlier_link(const peer& from, time_point now) {
    if (!state_.rounds.is_in_round() || from.part_in(state_.rounds.round()->id()) == nullptr)
      return;
    for (peer& each : from.at->peers) {
      if (!each.assigned.empty() && each.member.who == from.member.who)
        state_.lose(each, {refusal_reason::closed}, now);
    }
  }

  const config& config_;
  leader_state& state_;
};

}  // namespace roster::detail::protocol
