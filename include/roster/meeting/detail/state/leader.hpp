#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>

#include <roster/meeting/detail/state/aside_watch.hpp>
#include <roster/meeting/detail/state/handover.hpp>
#include <roster/meeting/detail/state/inviter.hpp>
#include <roster/meeting/detail/state/lease_seeker.hpp>
#include <roster/meeting/detail/state/readmission.hpp>
#include <roster/meeting/detail/state/request_handler.hpp>
#include <roster/meeting/detail/state/round_driver.hpp>
#include <roster/meeting/detail/state/status_report.hpp>
#include <roster/meeting/detail/state/status_sender.hpp>
#include <roster/meeting/detail/state/surveyor.hpp>
#include <roster/printable.hpp>

namespace roster::detail::protocol {

/// What a process brings to each of its turns as leader.
struct leader_identity {
  ballot from;
  std::uint64_t token = 0;
  std::uint16_t port_offset = 0;
  time_point granted_before = long_ago;  // The latest deadline of its earlier turns.
  std::uint32_t seed = 0;
};

/// The leader's side of the protocol. It calls every listed address, its own included, and has no
/// say over others until it has heard its own process answer. Safety does not rest on there being
/// only one leader, but on each member's accepting only one list at a time.
class leader {
 public:
  leader(const config& own, const leader_identity& self, shared_listing listed, outbox& out,
         time_point now)
      : config_{own},
        out_{out},
        rounds_{own, self.from.leader, table_, wake_, out, self.granted_before},
        handover_{own, self.from.term, self.seed},
        calls_{own, self.token, self.port_offset, table_, rounds_, readmission_},
        statuses_{table_, wake_, out, now},
        requests_{own, table_, rounds_, wake_, out},
        surveys_{table_, rounds_, wake_, out},
        asides_{table_, rounds_, wake_, out} {
    rounds_.own_ballot = self.from;
    rounds_.heartbeats.wait_for_rivals(now);
    set_listing(std::move(listed), long_ago, now);
    adopt_listing();
  }

  void set_listing(shared_listing listed, time_point doubted_until, time_point now) {
    next_listing_ = std::move(listed);
    if (rereads_left_ > 0) --rereads_left_;
    rounds_.start.doubt_listing_until(doubted_until);
    set_source_error({}, now);
  }

  void set_source_error(std::string what, time_point now) {
    source_error_ = std::move(what);
    changed(now);
  }

  void connected(link_id link) {
    peer* from = table_.find(link);
    if (from != nullptr && from->state == link_state::dialling) from->state = link_state::connected;
  }

  /// A process that has been suspended must not conclude that it has gone itself.
  void heard(link_id link, time_point now) {
    peer* from = table_.find(link);
    if (from == nullptr || !from->is_attached()) return;
    from->due = link == calls_.own_link() ? never : after(now, config_.heartbeat_timeout);
  }

  void receive(link_id link, message said, time_point now) {
    peer* from = table_.find(link);
    if (from == nullptr) return;
    const bool is_answer =
        std::holds_alternative<invite_ok>(said) || std::holds_alternative<refusal>(said);
    if (!from->is_attached() && !is_answer) return lose(*from, {refusal_reason::not_roster}, now);
    const bool is_routine = std::holds_alternative<heartbeat_ok>(said) ||
                            std::holds_alternative<survey>(said) ||
                            std::holds_alternative<survey_answer>(said);
    if (!is_routine) changed(now);
    std::visit([&](auto& body) { this->take(*from, body, now); }, said);
    heard(link, now);
  }

  void closed(link_id link, refusal_reason why, time_point now) {
    if (peer* from = table_.find(link)) lose(*from, {why}, now);
  }

  void lease_answered(std::uint64_t ticket, const lease_answer& answer, time_point now) {
    // A holder that was not waited for may have given deadlines until a moment ago.
    if (rounds_.lease.answered(ticket, answer, now)) {
      rounds_.history.wait_until(after(now, timing::promise_span(config_)));
    }
    wake_.by(now);
    if (!is_running()) changed(now);
  }

  void moved(std::uint16_t port_offset) { calls_.moved(port_offset); }

  /// Somebody else is leading, who may be listed and waiting.
  void call_again(time_point now) {
    if (now < next_call_again_) return;
    next_call_again_ = after(now, timing::call_again_pause);
    calls_.dialler.call_again(now);
    changed(now);
  }

  /// All the work that grows with the number of members is done here.
  void tick(time_point now) {
    if (now < next_tick()) return;
    reviewed_at_ = now;
    wake_.clear();
    if (rounds_.current() == phase::gathering || takes_spares()) adopt_listing();
    drop_silent(now);
    if (config_.by_host && asides_.expire_blame(now)) changed(now);
    rounds_.conclude_if_succeeded(now);
    if (rounds_.is_in_round()) rounds_.check_backing(*listing_, now);
    if (config_.by_host && is_confirmed()) act_on_requests(now);
    if (rounds_.current() == phase::proposing) rounds_.commit_if_accepted(now);
    if (takes_spares() && std::exchange(has_changed_, false)) review_spares(now);
    if (was_running_ && !is_running()) call_after_round(now);
    was_running_ = is_running();
    if (is_running()) rounds_.own_ballot.term = handover_.outrank_rivals();
    rounds_.judge_failure(now);
    if (!config_.single_round || rounds_.current() == phase::gathering)
      calls_.place_calls(*listing_, wake_, now);
    if (rounds_.current() == phase::gathering) gather(now);
    if (is_confirmed() && (requests_.has_requests() || requests_.stops_job()))
      requests_.conclude(
          *listing_, may_start_, [&] { return describe(now); }, now);
    if (config_.by_host && is_confirmed()) asides_.announce(*listing_);
    surveys_.tick(now);
    if (rounds_.current() == phase::concluding && rounds_.dismiss_all(calls_.own_link(), now))
      resigned_ = true;

    rounds_.heartbeats.send(rounds_.own_ballot, rounds_.round(), false, wake_, now);
    if (rounds_.is_in_round() || rounds_.current() == phase::gathering) {
      const proposal* round = rounds_.is_in_round() ? rounds_.round()->list.get() : nullptr;
      statuses_.send(round, now, [&] { return describe(now); });
    }
    table_.for_each([this](const peer& each) {
      if (each.state != link_state::idle) wake_.by(each.due);
    });
    wake_.by(rounds_.lease.next_due(now));
  }

  time_point next_tick() const {
    return std::max(wake_.due(), after(reviewed_at_, timing::review_pause(listing_->size())));
  }

  /// Whether this process has answered at a listed address.
  bool is_confirmed() const { return calls_.own_link() != 0; }

  bool is_running() const { return rounds_.current() == phase::running; }
  bool has_resigned() const { return resigned_; }

  bool has_followers_at_work() const { return table_.has_work(); }

  /// Whether members that it has called are in a round with another leader.
  bool is_shut_out() const { return is_shut_out_; }

  /// Whether a newer listing could help.
  bool wants_listing() const {
    if (takes_spares()) return lacks_members_ || rereads_left_ > 0;
    return lacks_members_ && rounds_.current() == phase::gathering;
  }

  /// What the process must remember for its next turn.
  time_point granted_until() const { return rounds_.heartbeats.granted_until(); }
  std::uint64_t highest_round() const { return rounds_.own_ballot.round; }
  std::uint64_t lease_round() const { return rounds_.lease.stored_round(); }

  status describe(time_point now) {
    status told;
    if (is_running()) {
      told.running_round = rounds_.round()->id().number;
      told.collective = rounds_.open_call();
    } else {
      const turnout come = rounds_.start.find_turnout(*listing_);
      const start_review state = rounds_.start.review(come, *listing_, now);
      told = describe_gathering(table_, come, state, *listing_, config_);
      if (!is_confirmed()) calls_.search.describe(table_, *listing_, told);
      if (config_.leased && state.has_members && !rounds_.lease.is_held(now)) {
        told.held_by = obstacle::lease;
        told.lease_error = rounds_.lease.last_error();
      }
      told.source_error = source_error_;
    }
    told.fingerprint = listing_->facts.fingerprint;
    return told;
  }

  /// Tells the followers what it knows, and ends any round, before this process stops leading.
  void take_leave(const leaving& why, time_point now) {
    requests_.note_leaving(rounds_.own_ballot.leader);
    if (rounds_.current() == phase::gathering && is_confirmed()) {
      table_.send_to([](const peer&) { return true; }, describe(now));
    }
    const peer* own = table_.find(calls_.own_link());
    if (rounds_.is_in_round() && own != nullptr) {
      stop said{stop_cause::left, rounds_.name_of(*own)};
      if (config_.by_host) said.left = why;
      rounds_.end_round(std::move(said), now);
    }
  }

 private:
  // A listing that lacks a follower may be out of date, and so may the next. But the follower may
  // also have been taken off it, and a healthy job must leave its source alone.
  static constexpr int most_rereads = 3;

  bool takes_spares() const { return is_running() && !config_.single_round; }

  void changed(time_point now) {
    has_changed_ = true;
    wake_.by(now);
    statuses_.mark_stale();
  }

  void adopt_listing() {
    if (!next_listing_) return;
    listing_ = std::exchange(next_listing_, nullptr);
    const std::size_t unlisted_before = count_unlisted_followers();
    table_.set_listing(*listing_);
    const std::size_t unlisted = count_unlisted_followers();
    if (unlisted == 0) rereads_left_ = 0;
    if (unlisted > unlisted_before) rereads_left_ = most_rereads;
  }

  std::size_t count_unlisted_followers() const {
    return table_.count([](const peer& p) { return p.is_attached() && p.at->entries.empty(); });
  }

  // What followers say.

  void take(peer& from, invite_ok& member, time_point now) {
    if (from.is_attached()) return lose(from, {refusal_reason::not_roster}, now);
    const bool is_own = member.who == rounds_.own_ballot.leader;
    table_.attach(from, std::move(member));
    heartbeat_sender::take_stamp(from, from.member.sent, now);
    if (!rounds_.welcome(from, now)) return lose(from, {refusal_reason::closed}, now);
    if (from.at->entries.empty()) rereads_left_ = most_rereads;
    if (is_own) {
      if (auto twin = calls_.search.find_twin(from)) {
        out_.tell(cannot_start{std::move(*twin)});
        resigned_ = true;
      }
      calls_.found_self(from, now);
    }
    lose_earlier_link(from, now);
  }

  void take(peer& from, refusal& no, time_point now) {
    calls_.search.note(no);
    handover_.saw_term(no.term);
    readmission_.take(table_, from, no, *listing_, now);
    no.list = nullptr;
    // Its answer was to a probe, which offers this leader's own command for every job.
    const bool was_probed = no.why == refusal_reason::probed && is_confirmed();
    auto ended = std::exchange(no.result, std::nullopt);
    lose(from, was_probed ? refusal{} : std::move(no), now);
    if (ended) rounds_.adopt_result(std::move(*ended), now);
  }

  void take(peer& from, ready& said, time_point now) {
    if (is_running() && !from.assigned.empty() && !from.is_leaving) {
      return lose(from, {refusal_reason::closed}, now);
    }
    rounds_.take(from, said, now);
  }

  void take(peer& from, leaving& why, time_point now) {
    from.is_leaving = true;
    from.at->left = leaving{why.reason, printable(std::move(why.notice))};
    requests_.note_leaving(from.member.who);
    rounds_.lose(from, stop_cause::left, now);
    if (from.readiness) rounds_.history.note_stopped(from);
    // A round that runs takes it off its count of witnesses instead.
    if (!is_running()) rounds_.history.note_spare_leaves(from);
  }

  void take(peer&, const farewell& said, time_point now) {
    rounds_.history.learn(said);
    requests_.note_leaving(said.who);
    table_.for_each([&](peer& each) {
      if (each.is_attached() && each.member.who == said.who) {
        if (!is_running()) rounds_.history.note_spare_leaves(each);
        if (said.has_left) rounds_.lose(each, stop_cause::left, now);
        lose(each, {refusal_reason::closed}, now);
      }
      each.at->forget_spare(said.who);
    });
  }

  void take(peer& from, const heartbeat_ok& answer, time_point now) {
    heartbeat_sender::take(from, answer, now);
    // A spare, a commit, or the deadline of one who is stopping may be waiting for it.
    if (is_running() ? awaits_heartbeats_ : answer.promise_at != 0 || from.has_work())
      wake_.by(now);
    if (answer.moved_to && table_.move(from, *answer.moved_to)) changed(now);
  }

  static void take(peer& from, end_warning& told, time_point now) {
    from.end_cause = printable(std::move(told.cause));
    from.ends_at = after(now, told.time_left);
  }

  void take(peer& from, control_request& asked, time_point now) {
    if (config_.by_host) requests_.take(from, std::move(asked), now);
  }

  static void take(peer& from, check_result& found, time_point) {
    if (found.fault) found.fault->text = printable(std::move(found.fault->text));
    from.check = std::move(found);
  }

  static void take(peer& from, const blame& told, time_point now) { from.take(told, now); }
  void take(peer& from, survey& asked, time_point now) {
    surveys_.take(from, std::move(asked), now);
  }
  void take(peer& from, survey_answer& given, time_point) { surveys_.take(from, std::move(given)); }
  void take(peer& from, const accept& yes, time_point) { rounds_.take(from, yes); }
  void take(peer& from, report& news, time_point now) { rounds_.take(from, news, now); }
  void take(peer& from, contribute& part, time_point now) { rounds_.take(from, part, now); }
  void take(peer& from, const job_result_ok& ok, time_point) { rounds_.take(from, ok); }
  static void take(peer& from, const stop_ok&, time_point) { from.owes_stop_ok = false; }
  void take(peer&, const unknown_message&, time_point) {}

  template <class LeadersOwn>
  void take(peer& from, const LeadersOwn&, time_point now) {
    lose(from, {refusal_reason::not_roster}, now);
  }

  // Losses.

  void lose(peer& each, refusal why, time_point now) {
    if (each.is_attached()) {
      const bool is_spare = each.voted != vote::not_asked && each.assigned.empty();
      if (is_spare && !each.is_leaving && is_running()) witness_count::note_lost_spare(each);
      if (each.has_work()) rounds_.history.wait_until(each.beats.granted_until);
      resigned_ = resigned_ || each.link == calls_.own_link();
      rounds_.lose(each, why.why == refusal_reason::silent ? stop_cause::silent : stop_cause::gone,
                   now);
    }
    calls_.dialler.drop(each, std::move(why), now);
    changed(now);
  }

  // A member that tells of this round on a new link has closed the one on which it was given its
  // rank. Until that showed, it would pass for a spare.
  void lose_earlier_link(const peer& from, time_point now) {
    if (!rounds_.is_in_round() || from.part_in(rounds_.round()->id()) == nullptr) return;
    for (peer& each : from.at->peers) {
      if (!each.assigned.empty() && each.member.who == from.member.who)
        lose(each, {refusal_reason::closed}, now);
    }
  }

  void drop_silent(time_point now) {
    table_.for_each([&](peer& each) {
      if (each.state == link_state::idle || now < each.due) return;
      const bool is_open = each.state == link_state::connected;
      lose(each, {is_open ? refusal_reason::mute : refusal_reason::silent}, now);
    });
  }

  void call_after_round(time_point now) {
    calls_.dialler.call_again(now);
    statuses_.hold_back(now);
    statuses_.mark_stale();
  }

  // Deciding.

  turnout take_turnout(time_point now) {
    turnout come = rounds_.start.find_turnout(*listing_);
    for (const link_id each : come.other_commands) {
      lose(*table_.find(each), {refusal_reason::another_command}, now);
    }
    calls_.set_commands(come);
    return come;
  }

  void act_on_requests(time_point now) {
    // This drops the agents of other commands, whose users mean another job.
    if (requests_.has_requests()) take_turnout(now);
    requests_.act(*listing_, now);
  }

  void gather(time_point now) {
    if (!is_confirmed()) {
      lacks_members_ = true;
      is_shut_out_ = table_.has_running_member();
      return;
    }
    const turnout come = take_turnout(now);
    const start_review state = rounds_.start.review(come, *listing_, now);
    lacks_members_ = state.lacks_members;
    is_shut_out_ = state.is_shut_out;
    may_start_ = state.has_members;
    const peer* own = table_.find(calls_.own_link());
    resigned_ =
        resigned_ || own == nullptr || (own->at->entries.empty() && !has_followers_at_work());
    if (resigned_ || (requests_.stops_job() && !has_followers_at_work())) return;
    const bool has_lease =
        !config_.leased || lease_seeker{config_, table_, rounds_}.seek(come, state, now);
    if (rounds_.current() != phase::gathering || requests_.stops_job()) return;
    if (state.has_members && state.held_by == obstacle::none && has_lease && state.ready.enough() &&
        state.ready.voters == state.expected.voters && !state.ready.awaits_check &&
        !rounds_.has_unjudged_failure()) {
      return rounds_.propose(come, state.ready, *listing_, now);
    }
    if (config_.single_round &&
        readmission_.review(table_, come, calls_.own_link(), out_, wake_, now)) {
      resigned_ = true;
      return;
    }
    give_way_if_stuck(state, now);
  }

  void give_way_if_stuck(const start_review& state, time_point now) {
    const bool needs_more =
        !state.expected.enough() || state.held_by == obstacle::may_have_finished;
    const bool lacks_reach = needs_more && table_.any([](const peer& each) {
      return !each.is_attached() && !each.is_uncalled() && is_out_of_reach(each.why());
    });
    const bool lacks_lease = state.has_members && rounds_.lease.is_failing();
    const bool is_busy = state.is_shut_out || has_followers_at_work();
    const bool is_stuck = (lacks_reach || lacks_lease) && !is_busy;
    if (readmission_.gives_way(wake_, now)) handover_.give_way(table_, calls_.own_link(), out_);
    if (handover_.review(is_stuck, table_, calls_.own_link(), out_, wake_, now)) {
      rounds_.own_ballot.term = handover_.term();
      rounds_.heartbeats.send(rounds_.own_ballot, nullptr, true, wake_, now);
      calls_.dialler.call_again(now);
      wake_.by(now);
    }
  }

  void review_spares(time_point now) {
    const known_round& round = *rounds_.round();
    rounds_.history.outdate_all_but(round);
    awaits_heartbeats_ = false;
    lacks_members_ = rounds_.witnesses.misses_spares();
    if (!table_.any([](const peer& each) { return each.is_available(); })) return;
    const turnout come = take_turnout(now);
    if (!is_running()) return;
    // The listing may have gained a task on a host.
    const auto is_crowded = [](const auto& each) {
      return each.second.count_followers() > each.second.entries.size();
    };
    const auto& hosts = table_.hosts();
    if (!config_.by_host && std::any_of(hosts.begin(), hosts.end(), is_crowded))
      lacks_members_ = true;
    has_changed_ = awaits_heartbeats_ = rounds_.take_spares(come, now);
    if (std::find(round.finished.begin(), round.finished.end(), true) != round.finished.end())
      return;
    const selection expected = rounds_.start.select(come, *listing_, counting::the_busy_too);
    const bool may_grow = expected.enough() && expected.members > round.list->members;
    // A host waits and there is room, so the listing may be out of date.
    lacks_members_ = lacks_members_ || (!may_grow && !expected.full);
    has_changed_ = has_changed_ || may_grow;
    if (const auto size = rounds_.start.larger_size(expected, *round.list, now)) {
      stop why{stop_cause::grows};
      why.new_size = *size;
      rounds_.end_round(std::move(why), now);
    }
  }

  const config& config_;
  outbox& out_;
  shared_listing listing_;
  shared_listing next_listing_;  // Held back while a proposal is out.
  std::string source_error_;
  next_wakeup wake_;
  peer_table table_{config_, out_};
  round_driver rounds_;
  handover handover_;
  readmission readmission_;
  inviter calls_;
  status_sender statuses_;
  request_handler requests_;
  surveyor surveys_;
  aside_watch asides_;

  bool resigned_ = false;
  bool has_changed_ = false;
  bool awaits_heartbeats_ = false;
  bool was_running_ = false;
  bool lacks_members_ = false;
  int rereads_left_ = 0;
  bool is_shut_out_ = false;
  bool may_start_ = false;
  time_point reviewed_at_{};
  time_point next_call_again_{};
};

}  // namespace roster::detail::protocol
