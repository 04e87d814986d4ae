#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include <roster/meeting/detail/state/fitness_sender.hpp>
#include <roster/meeting/detail/state/invariant.hpp>
#include <roster/meeting/detail/state/member_state.hpp>
#include <roster/meeting/detail/state/ready_sender.hpp>
#include <roster/meeting/detail/state/request_sender.hpp>
#include <roster/meeting/detail/state/result_keeper.hpp>
#include <roster/meeting/detail/state/will_sender.hpp>

namespace roster::detail::protocol {

inline constexpr const char* started_without_you = "the job has started without this member";

/// The member's side of the protocol. It follows one leader at a time, and changes to a better one
/// only while it is in no round and has accepted no list.
class follower {
 public:
  follower(const config& own, incarnation self, outbox& out)
      : config_{own}, out_{out}, state_{own, self, {own, self, out}} {}

  const member_state& state() const { return state_; }
  will_sender& own_will() { return will_; }
  request_sender& requests() { return requests_; }
  fitness_sender& fitness() { return fitness_; }

  void set_listing(shared_listing listed) {
    const bool is_new =
        !state_.listing || state_.listing->entries->digest != listed->entries->digest;
    state_.listing = std::move(listed);
    doubts_listing_ = false;
    if (is_new) send_ready();
  }

  // Invitations.

  /// Why it would not follow. A leader calls again only once it has given its first link up.
  std::optional<refusal_reason> consider(const invite& asked, time_point now) {
    if (const auto objection = state_.objection_to_job(asked)) return objection;
    if (link().leads_to(asked)) lose_leader(stop_cause::dropped, now);
    const auto objection = state_.objection_to_leader(asked, now);
    doubts_listing_ = doubts_listing_ || objection == refusal_reason::another_list;
    return objection;
  }

  /// `lease_round` is that with which this process last held the lease.
  void follow(link_id to, const invite& asked, std::uint64_t lease_round, time_point now) {
    invariant(!state_.is_in_round() && state_.now_in != stage::pledged,
              "a member that has accepted a list follows no other leader");
    if (link().is_open()) requests_.leader_has_gone(now);
    link().open(to, asked, now);
    state_.term = std::max(state_.term, asked.from.term);
    wanted_ = find_own_offer(asked, state_.claim()).wanted;
    assigned_.clear();
    invite_ok answer{state_.self, wanted_, config_.command, state_.rounds.highest_number()};
    if (!config_.single_round) state_.rounds.write_into(answer, asked, now);
    answer.promised = link().promised_to_others(now);
    answer.lease_round = lease_round;
    answer.sent = stamp_of(now);
    answer.command_line = config_.command_line;
    answer.may_be_unfit = fitness_.has_news(now);
    link().send(std::move(answer));
    for (const farewell& each : state_.rounds.farewells()) link().send(each);
    if (state_.is_leaving) link().send(left_);
    requests_.repeat(now);
    fitness_.repeat(now);
    readiness_.shorten_pause(now);
    send_ready();
  }

  // The link to the leader.

  void receive(message said, time_point now) {
    link().heard(now);
    std::visit([&](auto& body) { this->take(body, now); }, said);
  }

  void heard(time_point now) { link().heard(now); }
  void closed(time_point now) { lose_leader(stop_cause::gone, now); }

  void moved(std::uint16_t port_offset, time_point now) { link().moved(port_offset, now); }

  void pass_on(const farewell& said) {
    if (state_.rounds.remember(said)) link().send(said);
  }

  void tick(time_point now) {
    if (link().is_silent(now)) lose_leader(stop_cause::silent, now);
    if (is_overdue(now)) lose_leader(stop_cause::deadline_passed, now);
    link().tick(now);
    will_.tick(now);
    readiness_.tick(now);
    send_accept(now);
    if (state_.now_in == stage::waiting && !state_.is_leaving) fitness_.waits_for_round();
    ending_.tick(now);
  }

  time_point next_tick() const {
    const time_point deadline = state_.now_in == stage::running ? deadline_ : never;
    return std::min({ending_.next_tick(), accepts_by_, deadline, state_.link.next_tick(),
                     will_.next_tick(), requests_.next_tick()});
  }

  // The program.

  /// Nothing of any round runs here, and `free_port` is held for the next.
  void become_ready(std::uint16_t free_port, work_summary last) {
    readiness_.set(free_port, std::move(last));
    if (state_.now_in == stage::running) return;
    has_work_ = false;
    if (state_.now_in == stage::stopping) state_.now_in = stage::waiting;
    send_ready();
  }

  /// Success counts even if the round has ended meanwhile.
  void work_ended(const round_id& round, std::optional<payload> failure, time_point now) {
    auto& last = state_.rounds.started;
    if (!has_work_ || last->list->id != round) return;
    if (failure && state_.now_in != stage::running) return;
    if (failure) {
      leave_round(now);
    } else {
      last->finished = true;
      leave_last_words(now);
    }
    link().send(report{round, std::move(failure)});
  }

  void work_expired(time_point now) {
    if (state_.now_in == stage::running) lose_leader(stop_cause::deadline_passed, now);
  }

  void give(const round_id& round, contribute part) {
    if (state_.now_in != stage::running || state_.rounds.started->list->id != round) return;
    link().send(std::move(part));
  }

  /// This member takes part in no further round.
  void leave(const leaving& why, bool still_leads, time_point now) {
    if (std::exchange(state_.is_leaving, true)) return;
    left_ = why;
    link().send(why);
    if (config_.leaves_will() && state_.rounds.latest() != nullptr) leave_last_words(now);
    if (state_.now_in == stage::concluded) return ending_.record_and_go();
    leave_round(now);
    if (!has_work_ && !still_leads) hang_up();
    // A commit may be on its way, and its sender would wait for work that never starts.
    send_ready();
  }

  /// Tells the program, once, that it may end.
  void go() { ending_.go(); }

  /// Whether a leader has shown a listing that differs from this member's.
  bool doubts_listing() const { return doubts_listing_; }

  bool has_work() const { return has_work_; }
  bool was_readmitted() const { return was_readmitted_; }

 private:
  leader_link& link() { return state_.link; }

  void hang_up() {
    link().close();
    requests_.link_has_closed();
  }

  bool is_spare_host() const { return config_.by_host && state_.now_in == stage::standing_by; }

  bool is_overdue(time_point now) const {
    return state_.now_in == stage::running && now >= deadline_;
  }

  void leave_last_words(time_point now) {
    last_words words = state_.rounds.words_of(state_.self);
    if (!config_.leaves_will()) return out_.tell(std::move(words));
    words.said.has_left = state_.is_leaving;
    will_.set(words, now);
  }

  void send_ready() {
    if (has_work_ || (state_.now_in != stage::waiting && state_.now_in != stage::concluded)) return;
    readiness_.send();
  }

  // Gives the list if this member can have its assigned place in it, and else parts with the
  // leader.
  shared_proposal check(const shared_patch& patch, bool is_new, time_point now) {
    auto list = state_.now_in == stage::waiting ? readiness_.read(patch) : nullptr;
    if (!list) lose_leader(stop_cause::out_of_step, now);
    if (!list || assigned_.empty()) return list;
    auto objection = state_.objection_to_place(*list, assigned_, wanted_);
    if (is_new && state_.checks_listing() && !follows_from(*list, *state_.listing, config_)) {
      objection = refusal_reason::another_list;
      doubts_listing_ = true;
    }
    if (objection) {
      link().send(refusal{*objection});
      hang_up();
      return nullptr;
    }
    const auto sound = config_.check_list ? config_.check_list(*list, assigned_) : result<void>{};
    if (!sound) give_up(sound.error(), now);
    return sound ? list : nullptr;
  }

  void give_up(error why, time_point now) {
    out_.tell(cannot_start{std::move(why)});
    leave({}, false, now);
  }

  void take(assignment& given, time_point) { assigned_ = std::move(given.own); }

  void take(const propose& asked, time_point now) {
    if (requests_.refuses_round()) return;
    const auto list = check(asked.list, true, now);
    if (!list) return;
    state_.rounds.accept(list, std::exchange(assigned_, {}));
    if (witnesses_ != 0) state_.rounds.accepted->witnesses = witnesses_;
    state_.now_in = stage::pledged;
    deadline_ = long_ago;
    leave_last_words(now);
    accepts_by_ = after(now, timing::wait_for_will);
    send_accept(now);
  }

  // A program may crash as soon as its round starts, so its will goes first.
  void send_accept(time_point now) {
    if (accepts_by_ == never || (now < accepts_by_ && !will_.is_held())) return;
    accepts_by_ = never;
    if (state_.now_in == stage::pledged)
      link().send(accept{state_.rounds.accepted->list->id.number});
  }

  void take(const commit& go, time_point now) {
    if (state_.now_in != stage::pledged || go.round != state_.rounds.accepted->list->id.number)
      return;
    const own_round& round = *state_.rounds.accepted;
    const bool stands_by = round.own.empty() || round.finished;
    // The others may have given this member up while the commit was on its way.
    if (!stands_by && now >= deadline_) return lose_leader(stop_cause::deadline_passed, now);
    state_.rounds.commit();
    readiness_.round_starts();
    fitness_.round_starts();
    state_.now_in = stage::standing_by;
    if (!stands_by) return start_work();
    if (config_.by_host) out_.tell(standing_by{state_.rounds.started->list});
  }

  void take(const readmit& back, time_point now) {
    if (assigned_.empty() || !config_.single_round)
      return lose_leader(stop_cause::out_of_step, now);
    const auto list = check(back.list, false, now);
    if (!list) return;
    state_.rounds.accept(list, std::exchange(assigned_, {}));
    state_.rounds.commit();
    was_readmitted_ = true;
    deadline_ = never;
    start_work();
  }

  void start_work() {
    invariant(!has_work_, "a member has work in one round at a time");
    has_work_ = true;
    state_.now_in = stage::running;
    out_.tell(new_deadline{deadline_});
    out_.tell(started{state_.rounds.started->list, state_.rounds.started->own, was_readmitted_});
  }

  void take(const heartbeat& beat, time_point now) {
    // It has waited while this process was stalled, and the work has been killed meanwhile.
    if (is_overdue(now)) return lose_leader(stop_cause::deadline_passed, now);
    const auto granted = link().answer(beat, now);
    state_.term = std::max(state_.term, beat.from.term);
    witnesses_ = beat.witnesses;
    if (witnesses_ != 0 && (state_.is_in_round() || state_.now_in == stage::pledged)) {
      state_.rounds.latest()->witnesses = witnesses_;
    }
    if (!granted || state_.now_in == stage::concluded) return;
    // A member that was alone has no deadline until a spare comes.
    deadline_ = deadline_ == never ? *granted : std::max(deadline_, *granted);
    if (has_work_) out_.tell(new_deadline{deadline_});
  }

  void take(stop& why, time_point now) {
    if (why.cause == stop_cause::stop_asked) requests_.job_stops(why.who);
    // A member that has stopped because of its own failure still learns which failure came first.
    const bool was_its_round =
        state_.now_in != stage::concluded && (has_work_ || state_.now_in == stage::waiting);
    const bool is_judged = why.cause == stop_cause::failed && config_.judge_failure;
    if (is_judged && (was_its_round || is_spare_host())) requests_.await_verdict();
    if (was_its_round) {
      out_.tell(std::move(why));
    } else if (is_spare_host()) {
      out_.tell(stood_down{std::move(why)});
    }
    leave_round(now);
    link().send(stop_ok{});
  }

  void take(status& told, time_point) {
    if (state_.checks_listing() && !told.fingerprint.empty()) {
      doubts_listing_ = doubts_listing_ || told.fingerprint != state_.listing->facts.fingerprint;
    }
    if (state_.now_in != stage::running || told.collective) out_.tell(std::move(told));
  }

  void take(gathered& all, time_point) {
    if (state_.now_in == stage::running) out_.tell(std::move(all));
  }

  void take(const take_over& asked, time_point now) {
    if (state_.now_in != stage::waiting || state_.is_leaving) return;
    state_.term = std::max(state_.term, asked.term);
    state_.candidate_until = after(now, timing::candidacy(config_));
    state_.has_waited_until = asked.has_waited ? state_.candidate_until : long_ago;
    hang_up();
  }

  void take(const turn_away& told, time_point now) {
    if (state_.now_in == stage::running) return;
    if (told.succeeded_at.empty()) {
      return give_up(fail(errc::conflict, started_without_you, ", since enough others had come"),
                     now);
    }
    give_up(
        fail(errc::conflict, "the lease says that this job has already succeeded, at ",
             told.succeeded_at)
            .with_hint("to run it again, give it another ", option_name{"meet_options::run_id"}),
        now);
  }

  void take(verdict& given, time_point) {
    ending_.take(given);
    requests_.take(std::move(given));
  }

  // A leader that leaves dismisses its followers without a verdict.
  void take(const dismiss& told, time_point) {
    requests_.take(verdict{});
    ending_.take(told);
  }

  void take(const job_result& ended, time_point) { ending_.take(ended); }
  void take(blame& told, time_point now) { fitness_.take(std::move(told), now); }
  void take(host_set_aside& news, time_point) { out_.tell(std::move(news)); }
  void take(survey& asked, time_point) { requests_.take(std::move(asked)); }
  void take(survey_result& given, time_point) { requests_.take(std::move(given)); }
  void take(control_reply& given, time_point) { requests_.take(given); }
  void take(release& told, time_point) { requests_.take(std::move(told)); }
  void take(host_loss& news, time_point) { out_.tell(std::move(news)); }
  void take(const unknown_message&, time_point) {}

  template <class MembersOwn>
  void take(const MembersOwn&, time_point now) {
    lose_leader(stop_cause::out_of_step, now);
  }

  void leave_round(time_point now) {
    state_.rounds.leave_round(now);
    if (state_.now_in == stage::pledged || state_.now_in == stage::standing_by) {
      state_.now_in = stage::waiting;
    }
    // With no round to come, a member says that its job is running for as long as it lives.
    if (state_.now_in == stage::running && !config_.single_round) state_.now_in = stage::stopping;
  }

  void lose_leader(stop_cause how, time_point now) {
    link().close();
    requests_.leader_has_gone(now);
    ending_.leader_has_gone(now);
    if (state_.now_in == stage::running) out_.tell(stop{how, leaders_name()});
    if (is_spare_host()) out_.tell(stood_down{{how, leaders_name()}});
    leave_round(now);
  }

  member_name leaders_name() const {
    const proposal& list = *state_.rounds.started->list;
    const std::string& host = state_.link.leader_at().host;
    return list.leader_position ? name_at(list, *list.leader_position)
                                : member_name{"", 0, "", host};
  }

  const config& config_;
  outbox& out_;
  member_state state_;
  will_sender will_{config_, out_};
  request_sender requests_{config_, state_.link, out_};
  fitness_sender fitness_{config_, state_.link, out_};
  ready_sender readiness_{state_};
  result_keeper ending_{state_, out_};
  leaving left_;
  std::optional<offer> wanted_;  // Of the present leader's offers.
  positions assigned_;           // For the list that comes next.
  std::size_t witnesses_ = 0;    // As the last heartbeat has them, if a round runs.
  bool has_work_ = false;
  time_point deadline_ = long_ago;
  time_point accepts_by_ = never;
  bool was_readmitted_ = false;
  bool doubts_listing_ = false;
};

}  // namespace roster::detail::protocol
