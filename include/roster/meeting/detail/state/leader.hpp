#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include <roster/meeting/detail/state/leader_inbox.hpp>
#include <roster/meeting/detail/state/lease_seeker.hpp>
#include <roster/meeting/detail/state/status_report.hpp>

namespace roster::detail::protocol {

/// The leader's side of the protocol. It calls every listed address, its own included, and has no
/// say over others until it has heard its own process answer. Safety does not rest on there being
/// only one leader, but on each member's accepting only one list at a time.
class leader {
 public:
  leader(const config& own, const leader_identity& self, shared_listing listed, outbox& out,
         time_point now)
      : config_{own}, state_{own, self, out, now} {
    state_.rounds.own_ballot = self.from;
    state_.rounds.heartbeats.wait_for_rivals(now);
    set_listing(std::move(listed), long_ago, now);
    state_.adopt_listing();
  }

  void set_listing(shared_listing listed, time_point doubted_until, time_point now) {
    state_.next_listing = std::move(listed);
    if (state_.rereads_left > 0) --state_.rereads_left;
    state_.rounds.start.doubt_listing_until(doubted_until);
    set_source_error({}, now);
  }

  void set_source_error(std::string what, time_point now) {
    source_error_ = std::move(what);
    state_.changed(now);
  }

  /// Takes the events of its links.
  leader_inbox& inbox() { return inbox_; }

  void lease_answered(std::uint64_t ticket, const lease_answer& answer, time_point now) {
    // A holder that was not waited for may have given deadlines until a moment ago.
    if (state_.rounds.lease.answered(ticket, answer, now)) {
      state_.rounds.history.wait_until(after(now, timing::promise_span(config_)));
    }
    state_.wake.by(now);
    if (!is_running()) state_.changed(now);
  }

  void moved(std::uint16_t port_offset) { state_.calls.moved(port_offset); }

  /// Somebody else is leading, who may be listed and waiting.
  void call_again(time_point now) {
    if (now < next_call_again_) return;
    next_call_again_ = after(now, timing::call_again_pause);
    state_.calls.dialler.call_again(now);
    state_.changed(now);
  }

  /// All the work that grows with the number of members is done here.
  void tick(time_point now) {
    if (now < next_tick()) return;
    reviewed_at_ = now;
    state_.wake.clear();
    if (state_.rounds.current() == phase::gathering || takes_spares()) state_.adopt_listing();
    drop_silent(now);
    if (config_.by_host && state_.asides.expire_blame(now)) state_.changed(now);
    state_.rounds.conclude_if_succeeded(now);
    if (state_.rounds.is_in_round()) state_.rounds.check_backing(*state_.listing, now);
    if (config_.by_host && is_confirmed()) act_on_requests(now);
    if (state_.rounds.current() == phase::proposing) state_.rounds.commit_if_accepted(now);
    if (takes_spares() && std::exchange(state_.has_changed, false)) review_spares(now);
    if (was_running_ && !is_running()) call_after_round(now);
    was_running_ = is_running();
    if (is_running()) state_.rounds.own_ballot.term = state_.succession.outrank_rivals();
    state_.rounds.judge_failure(now);
    if (!config_.single_round || state_.rounds.current() == phase::gathering)
      state_.calls.place_calls(*state_.listing, state_.wake, now);
    if (state_.rounds.current() == phase::gathering) gather(now);
    if (is_confirmed() && (state_.requests.has_requests() || state_.requests.stops_job()))
      state_.requests.conclude(
          *state_.listing, may_start_, [&] { return describe(now); }, now);
    if (config_.by_host && is_confirmed()) state_.asides.announce(*state_.listing);
    state_.surveys.tick(now);
    if (state_.rounds.current() == phase::concluding &&
        state_.rounds.dismiss_all(state_.calls.own_link(), now))
      state_.has_resigned = true;

    state_.rounds.heartbeats.send(state_.rounds.own_ballot, state_.rounds.round(), false,
                                  state_.wake, now);
    if (state_.rounds.is_in_round() || state_.rounds.current() == phase::gathering) {
      const proposal* round =
          state_.rounds.is_in_round() ? state_.rounds.round()->list.get() : nullptr;
      state_.statuses.send(round, now, [&] { return describe(now); });
    }
    state_.table.for_each([this](const peer& each) {
      if (each.state != link_state::idle) state_.wake.by(each.due);
    });
    state_.wake.by(state_.rounds.lease.next_due(now));
  }

  time_point next_tick() const {
    return std::max(state_.wake.due(),
                    after(reviewed_at_, timing::review_pause(state_.listing->size())));
  }

  /// Whether this process has answered at a listed address.
  bool is_confirmed() const { return state_.is_confirmed(); }

  bool is_running() const { return state_.is_running(); }
  bool has_resigned() const { return state_.has_resigned; }

  bool has_followers_at_work() const { return state_.table.has_work(); }

  /// Whether members that it has called are in a round with another leader.
  bool is_shut_out() const { return is_shut_out_; }

  /// Whether a newer listing could help.
  bool wants_listing() const {
    if (takes_spares()) return lacks_members_ || state_.rereads_left > 0;
    return lacks_members_ && state_.rounds.current() == phase::gathering;
  }

  /// What the process must remember for its next turn.
  time_point granted_until() const { return state_.rounds.heartbeats.granted_until(); }
  std::uint64_t highest_round() const { return state_.rounds.own_ballot.round; }
  std::uint64_t lease_round() const { return state_.rounds.lease.stored_round(); }

  status describe(time_point now) {
    status told;
    if (is_running()) {
      told.running_round = state_.rounds.round()->id().number;
      told.collective = state_.rounds.open_call();
    } else {
      const turnout come = state_.rounds.start.find_turnout(*state_.listing);
      const start_review state = state_.rounds.start.review(come, *state_.listing, now);
      told = describe_gathering(state_.table, come, state, *state_.listing, config_);
      if (!is_confirmed()) state_.calls.search.describe(state_.table, *state_.listing, told);
      if (config_.leased && state.has_members && !state_.rounds.lease.is_held(now)) {
        told.held_by = obstacle::lease;
        told.lease_error = state_.rounds.lease.last_error();
      }
      told.source_error = source_error_;
    }
    told.fingerprint = state_.listing->facts.fingerprint;
    return told;
  }

  /// Tells the followers what it knows, and ends any round, before this process stops leading.
  void take_leave(const leaving& why, time_point now) {
    state_.requests.note_leaving(state_.rounds.own_ballot.leader);
    if (state_.rounds.current() == phase::gathering && is_confirmed()) {
      state_.table.send_to([](const peer&) { return true; }, describe(now));
    }
    state_.rounds.dismiss_unjudged(state_.calls.own_link(), now);
    const peer* own = state_.table.find(state_.calls.own_link());
    if (state_.rounds.is_in_round() && own != nullptr) {
      stop said{stop_cause::left, state_.rounds.name_of(*own)};
      if (config_.by_host) said.left = why;
      state_.rounds.end_round(std::move(said), now);
    }
  }

 private:
  bool takes_spares() const { return is_running() && !config_.single_round; }

  void drop_silent(time_point now) {
    state_.table.for_each([&](peer& each) {
      if (each.state == link_state::idle || now < each.due) return;
      const bool is_open = each.state == link_state::connected;
      state_.lose(each, {is_open ? refusal_reason::mute : refusal_reason::silent}, now);
    });
  }

  void call_after_round(time_point now) {
    state_.calls.dialler.call_again(now);
    state_.statuses.hold_back(now);
    state_.statuses.mark_stale();
  }

  turnout take_turnout(time_point now) {
    turnout come = state_.rounds.start.find_turnout(*state_.listing);
    for (const link_id each : come.other_commands) {
      state_.lose(*state_.table.find(each), {refusal_reason::another_command}, now);
    }
    state_.calls.set_commands(come);
    return come;
  }

  void act_on_requests(time_point now) {
    // This drops the agents of other commands, whose users mean another job.
    if (state_.requests.has_requests()) take_turnout(now);
    state_.requests.act(*state_.listing, now);
  }

  void gather(time_point now) {
    if (!is_confirmed()) {
      lacks_members_ = true;
      is_shut_out_ = state_.table.has_running_member();
      return;
    }
    const turnout come = take_turnout(now);
    const start_review state = state_.rounds.start.review(come, *state_.listing, now);
    lacks_members_ = state.lacks_members;
    is_shut_out_ = state.is_shut_out;
    may_start_ = state.has_members;
    const peer* own = state_.table.find(state_.calls.own_link());
    state_.has_resigned = state_.has_resigned || own == nullptr ||
                          (own->at->entries.empty() && !has_followers_at_work());
    if (state_.has_resigned || (state_.requests.stops_job() && !has_followers_at_work())) return;
    const bool has_lease =
        !config_.leased ||
        lease_seeker{config_, state_.table, state_.rounds}.seek(come, state, now);
    if (state_.rounds.current() != phase::gathering || state_.requests.stops_job()) return;
    if (state.has_members && state.held_by == obstacle::none && has_lease && state.ready.enough() &&
        state.ready.voters == state.expected.voters && !state.ready.awaits_check &&
        !state_.rounds.has_unjudged_failure()) {
      return state_.rounds.propose(come, state.ready, *state_.listing, now);
    }
    if (config_.single_round) readmit_own_host(come, *own->at, now);
    if (!state_.has_resigned) give_way_if_stuck(state, now);
  }

  // Restarted members of other hosts must lead in their turn.
  void readmit_own_host(const turnout& come, const host& own, time_point now) {
    readmission& restarted = state_.restarted;
    state_.has_resigned =
        restarted.review(state_.table, come, state_.calls.own_link(), state_.out, state_.wake, now);
    if (state_.has_resigned || restarted.gives_way(state_.wake, now))
      state_.succession.give_way(state_.table, own, state_.out, restarted.asked_on());
  }

  void give_way_if_stuck(const start_review& state, time_point now) {
    const bool needs_more =
        !state.expected.enough() || state.held_by == obstacle::may_have_finished;
    const bool lacks_reach = needs_more && state_.table.any([](const peer& each) {
      return !each.is_attached() && !each.is_uncalled() && is_out_of_reach(each.why());
    });
    const bool lacks_lease = state.has_members && state_.rounds.lease.is_failing();
    const bool is_busy = state.is_shut_out || has_followers_at_work();
    const bool is_stuck = (lacks_reach || lacks_lease) && !is_busy;
    if (state_.succession.review(is_stuck, state_.table, state_.calls.own_link(), state_.out,
                                 state_.wake, now)) {
      state_.rounds.own_ballot.term = state_.succession.term();
      state_.rounds.heartbeats.send(state_.rounds.own_ballot, nullptr, true, state_.wake, now);
      state_.calls.dialler.call_again(now);
      state_.wake.by(now);
    }
  }

  void review_spares(time_point now) {
    const known_round& round = *state_.rounds.round();
    state_.rounds.history.outdate_all_but(round);
    state_.awaits_heartbeats = false;
    lacks_members_ = state_.rounds.witnesses.misses_spares();
    if (!state_.table.any([](const peer& each) { return each.is_available(); })) return;
    const turnout come = take_turnout(now);
    if (!is_running()) return;
    // The listing may have gained a task on a host.
    const auto is_crowded = [](const auto& each) {
      return each.second.count_followers() > each.second.entries.size();
    };
    const auto& hosts = state_.table.hosts();
    if (!config_.by_host && std::any_of(hosts.begin(), hosts.end(), is_crowded))
      lacks_members_ = true;
    state_.has_changed = state_.awaits_heartbeats = state_.rounds.take_spares(come, now);
    if (std::find(round.finished.begin(), round.finished.end(), true) != round.finished.end())
      return;
    const selection expected =
        state_.rounds.start.select(come, *state_.listing, counting::the_busy_too);
    const bool may_grow = expected.enough() && expected.members > round.list->members;
    // A host waits that could have a rank, and there is room, so the listing may be out of date.
    const auto wants_rank = [](const peer& each) {
      return each.is_available() && each.has_passed_check() && !each.blamed_for;
    };
    lacks_members_ =
        lacks_members_ || (!may_grow && !expected.full && state_.table.any(wants_rank));
    state_.has_changed = state_.has_changed || may_grow;
    if (const auto size = state_.rounds.start.larger_size(expected, *round.list, now)) {
      stop why{stop_cause::grows};
      why.new_size = *size;
      state_.rounds.end_round(std::move(why), now);
    }
  }

  const config& config_;
  leader_state state_;
  leader_inbox inbox_{config_, state_};
  std::string source_error_;
  bool was_running_ = false;
  bool lacks_members_ = false;
  bool is_shut_out_ = false;
  bool may_start_ = false;
  time_point reviewed_at_{};
  time_point next_call_again_{};
};

}  // namespace roster::detail::protocol
