#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <roster/meeting/detail/state/collective.hpp>
#include <roster/meeting/detail/state/conclusion.hpp>
#include <roster/meeting/detail/state/failure_review.hpp>
#include <roster/meeting/detail/state/heartbeat_sender.hpp>
#include <roster/meeting/detail/state/proposer.hpp>
#include <roster/meeting/detail/state/start_condition.hpp>
#include <roster/meeting/detail/state/witness_count.hpp>
#include <roster/printable.hpp>

namespace roster::detail::protocol {

enum class phase {
  gathering,   // It waits for enough members, and for the last round to end.
  proposing,   // It waits for them to accept.
  running,     // The round runs.
  concluding,  // It hands out the job's result.
  ended,       // The only round has ended.
};

/// A leader's rounds, from each proposal to its end, and the job's result.
class round_driver {
 public:
  round_driver(const config& own, incarnation self, peer_table& table, next_wakeup& wake,
               outbox& out, time_point granted_before)
      : history{own, table, granted_before},
        lease{own, out},
        heartbeats{own, table, history, lease, out},
        witnesses{own, table, heartbeats, wake},
        start{own, self, table, history, wake},
        config_{own},
        self_{self},
        table_{table},
        wake_{wake},
        out_{out},
        proposer_{own, self, table, out},
        failure_{own, table, out} {}

  round_history history;
  lease_hold lease;
  heartbeat_sender heartbeats;
  witness_count witnesses;
  start_condition start;
  ballot own_ballot;

  phase current() const { return phase_; }
  bool is_in_round() const { return phase_ == phase::proposing || phase_ == phase::running; }

  /// The leader's own proposal or round, while there is one.
  const known_round* round() const { return is_in_round() ? round_ : nullptr; }

  std::optional<open_collective> open_call() const {
    return collective_ ? collective_->describe() : std::nullopt;
  }

  time_point started_at() const { return started_at_; }

  /// What went wrong as the last round's work was stopped.
  const std::set<std::string>& troubles() const { return troubles_; }

  /// What the next proposal carries over.
  payload notes() const {
    const known_round* last = history.last_proposed();
    return notes_ ? *notes_ : last != nullptr ? last->list->notes : payload{};
  }

  // What followers say.

  /// Returns false if the follower has no business here.
  bool welcome(peer& from, time_point now) {
    history.learn(from.member, now);
    if (!conclusion_) return true;
    if (conclusion_->concerns(from)) out_.send(from.link, conclusion_->result());
    return conclusion_->concerns(from);
  }

  void take(peer& from, const accept& yes) {
    if (!is_in_round() || from.voted != vote::asked || yes.round != round_->id().number) return;
    from.voted = vote::accepted;
    from.member.highest_round = std::max(from.member.highest_round, yes.round);
    if (from.part_in(round_->id()) == nullptr) from.member.accepted = {round_->id(), from.assigned};
    if (phase_ == phase::running) commit_to(from);
  }

  void take(peer& from, report& news, time_point now) {
    if (!news.failure) return history.note_finished(from, news.round);
    if (phase_ != phase::running || news.round != round_->id() || from.assigned.empty()) return;
    table_.for_each([this](peer& each) { each.owes_stop_ok = is_needed(each); });
    end_round({stop_cause::failed, name_of(from), *news.failure}, now);
    failure_.begin(
        {round_->list, {from.member.who, std::move(*news.failure)}, time_left(started_at_, now)});
  }

  void take(peer& from, contribute& given, time_point now) {
    if (!collective_ || from.assigned.empty()) return;
    if (auto why = collective_->add(from.assigned.front(), std::move(given))) {
      return end_round(std::move(*why), now);
    }
    if (auto all = collective_->take()) {
      table_.send_to([](const peer& each) { return !each.assigned.empty(); }, std::move(*all));
    }
  }

  void take(peer& from, ready& said, time_point now) {
    if (!from.readiness && said.pause != duration{}) start.pause_until(after(now, said.pause));
    if (!said.trouble.empty() && troubles_.size() < most_troubles)
      troubles_.insert(printable(std::exchange(said.trouble, {})));
    failure_.note_stopped(from, std::exchange(said.endings, {}));
    from.readiness = std::move(said);
    history.note_stopped(from);
  }

  void take(peer& from, const job_result_ok&) {
    if (conclusion_) conclusion_->note_told(from);
  }

  /// A follower is leaving, or has been lost.
  void lose(peer& each, stop_cause how, time_point now) {
    const auto news = [&] {
      stop why{how, name_of(each)};
      if (how == stop_cause::left && config_.by_host) why.left = each.at->left;
      return why;
    };
    failure_.note_loss(each);
    if (phase_ == phase::proposing ? each.voted != vote::not_asked : is_needed(each))
      return end_round(news(), now);
    const bool is_witness = phase_ == phase::running && each.voted != vote::not_asked;
    if (is_witness) witnesses.expect_farewell(each, now);
    const bool is_news = !each.is_leaving || how == stop_cause::left;
    if (config_.by_host && is_news && (is_witness || each.owes_stop_ok)) {
      const bool is_spare = !each.member.started || each.member.started->own.empty();
      table_.send_to([&each](const peer& other) { return &other != &each; },
                     host_loss{news(), is_spare});
    }
  }

  // Steps. Each is taken when its condition holds, in whatever order the news has come.

  void judge_failure(time_point now) {
    if (auto last = failure_.take_last_failure()) fail(std::move(*last), now);
    auto decided = failure_.judge(now);
    if (!decided) return;
    if (decided->ends_job || conclusion_) return fail(std::move(decided->cause), now);
    notes_ = std::move(decided->notes);
    start.pause_until(after(now, decided->pause));
  }

  bool has_unjudged_failure() const { return failure_.is_open(); }

  void conclude_if_succeeded(time_point now) {
    if (conclusion_) return;
    const auto has_succeeded = [](const known_round& each) { return each.has_succeeded(); };
    const known_round* last = is_in_round() ? round_ : history.find_among_last(has_succeeded);
    if (last == nullptr || !last->has_succeeded()) return;
    conclude({history.recent_ids(last)}, *last, timing::wait_for_last_reports(config_), now);
  }

  /// Takes the result from a member that has it, or from the lease.
  void adopt_result(job_result ended, time_point now) {
    const known_round* last = history.last_started();
    if (last == nullptr) last = history.last_proposed();
    if (conclusion_ || phase_ == phase::running || last == nullptr) return;
    if (is_in_round()) end_round({}, now);
    conclude(std::move(ended), *last, timing::stay_with_result(config_), now);
  }

  std::uint64_t next_round_number() const {
    const known_round* last = history.last_proposed();
    std::uint64_t highest = std::max(own_ballot.round, last != nullptr ? last->id().number : 0);
    table_.for_each(
        [&](const peer& each) { highest = std::max(highest, each.member.highest_round); });
    return highest + 1;
  }

  void propose(const turnout& come, const selection& chosen, const listing_view& listed,
               time_point now) {
    invariant(now >= history.quiet_at(), "a round is proposed only when no earlier work can run");
    const known_round* last = history.last_proposed();
    proposal list{{config_.leased ? lease.take_round() : next_round_number(), self_}};
    list.job = job_identity(come, config_);
    if (!config_.single_round) list.ended = history.recent_ids(last);
    list.notes = notes();
    notes_.reset();
    // Spares that were counted on to keep another leader from renewing must not have gone to it.
    const std::size_t majority = config_.majority ? listed.facts.members / 2 + 1 : 0;
    votes_needed_ = history.lacks_a_word() && !config_.leased ? chosen.voters : majority;
    round_ =
        &history.begin(proposer_.make(std::move(list), chosen, listed, history.last_started()));
    phase_ = phase::proposing;
    start.reset();
    own_ballot.round = round_->id().number;
    for_each_unasked(come, table_, [&](peer& each) {
      heartbeats.ask_for_promise(each, own_ballot, now);
      proposer_.ask(each);
    });
  }

  void commit_if_accepted(time_point now) {
    const auto is_undecided = [](const peer& p) {
      return !p.assigned.empty() && p.voted != vote::accepted;
    };
    const auto has_accepted = [](const peer& p) { return p.voted == vote::accepted; };
    if (table_.any(is_undecided) || table_.count(has_accepted) < votes_needed_ || !is_backed(now))
      return;
    invariant(
        table_.count([](const peer& p) { return !p.assigned.empty(); }) == round_->list->members,
        "a round starts only when all its members have accepted");
    phase_ = phase::running;
    started_at_ = now;
    round_->has_started = own_ballot.running = true;
    collective_.emplace(round_->list);
    table_.for_each([](peer& each) {
      if (each.assigned.empty()) return;
      each.member.started = std::exchange(each.member.accepted, std::nullopt);
      each.readiness.reset();
      each.beats.granted_until = long_ago;
    });
    heartbeats.send(own_ballot, round_, true, wake_, now);
    table_.for_each([this](peer& each) {
      if (config_.single_round && each.assigned.empty()) {
        if (each.is_attached()) out_.send(each.link, turn_away{});
        table_.drop(each, {refusal_reason::closed});
      } else if (each.voted == vote::accepted) {
        commit_to(each);
      }
    });
    table_.forget_earlier_rounds();
  }

  /// Returns whether there is more to do once heartbeats have been answered.
  bool take_spares(const turnout& come, time_point now) {
    return witnesses.take_spares(come, *round_, own_ballot, proposer_, now);
  }

  /// Ends a round that another leader might soon take to have ended.
  void check_backing(const listing_view& listed, time_point now) {
    if (config_.leased) lease.renew(now);
    if (config_.leased && !lease.is_held(now)) {
      stop why{stop_cause::lease_lost};
      why.lease_error = lease.last_error();
      return end_round(std::move(why), now);
    }
    if (phase_ != phase::running || config_.single_round) return;
    witnesses.update(*round_, now);
    if (config_.leased || witnesses.awaits_farewell(now)) return;
    if (witnesses.is_outnumbered(listed) || !is_backed(now)) {
      end_round({stop_cause::no_majority}, now);
    }
  }

  void end_round(stop why, time_point now) {
    if (phase_ == phase::running && !config_.single_round) discount_leaving_spares(now);
    if (!why.collective) why.collective = open_call();
    if (!why.collective) why.collective = open_finish();
    table_.send_to([](const peer& each) { return each.voted != vote::not_asked; }, std::move(why));
    table_.for_each([](peer& each) {
      each.voted = vote::not_asked;
      each.assigned.clear();
    });
    const bool had_started = phase_ == phase::running;
    if (had_started) troubles_.clear();
    round_->has_ended = !had_started;
    round_->was_stopped_here = true;
    round_->last_alive = now;
    phase_ = had_started && config_.single_round ? phase::ended : phase::gathering;
    own_ballot.running = false;
    collective_.reset();
    lease.round_has_ended();
    wake_.by(now);
  }

  /// Returns whether there is nothing left to lead.
  bool dismiss_all(link_id own_link, time_point now) {
    return conclusion_->dismiss_all(table_, own_link, failure_.is_open(), lease, wake_, now);
  }

  /// The leader goes, and nobody need stay for a verdict that will never come.
  void dismiss_unjudged(link_id own_link, time_point now) {
    if (conclusion_ && failure_.is_open())
      conclusion_->dismiss_all(table_, own_link, false, lease, wake_, now);
  }

  member_name name_of(const peer& each) const {
    if (each.assigned.empty()) return {"", 0, "", each.at->name};
    return name_at(*round_->list, each.assigned.front());
  }

 private:
  static constexpr std::size_t most_troubles = 5;

  // Whether the running round cannot go on without this follower. A task that has finished stays
  // until all have, so the others are told if it goes.
  bool is_needed(const peer& each) const {
    if (phase_ != phase::running) return false;
    return config_.by_host ? !round_->is_done_with(each.assigned) : !each.assigned.empty();
  }

  // Whom the tasks that have finished are waiting for, if any have.
  std::optional<open_collective> open_finish() const {
    const std::vector<bool>& finished = round_->finished;
    if (config_.by_host || std::count(finished.begin(), finished.end(), true) == 0)
      return std::nullopt;
    open_collective open{collective_kind::finish};
    for (std::size_t i = 0; i < finished.size(); ++i) {
      if (!finished[i] && round_->has_rank_at(i))
        open.late.add([&] { return name_at(*round_->list, i); });
    }
    return open;
  }

  // The count of witnesses is final once the round ends, and those who stop need a majority of it.
  void discount_leaving_spares(time_point now) {
    witnesses.update(*round_, now);
    table_.for_each([this](const peer& each) {
      if (each.is_leaving && each.voted != vote::not_asked) history.note_spare_leaves(each);
    });
  }

  bool is_backed(time_point now) const {
    const time_point enough_until =
        after(heartbeats.backing(*round_, true), -timing::least_time_in_hand(config_));
    wake_.by(enough_until, now);
    return now < enough_until;
  }

  void commit_to(peer& each) {
    if (each.member.accepted)
      each.member.started = std::exchange(each.member.accepted, std::nullopt);
    out_.send(each.link, commit{round_->id().number});
  }

  void fail(payload cause, time_point now) {
    if (conclusion_) return conclusion_->set_cause(std::move(cause));
    conclude({history.recent_ids(round_), std::move(cause)}, *round_,
             timing::stay_with_result(config_), now);
  }

  void conclude(job_result ended, const known_round& last, duration patience, time_point now) {
    phase_ = phase::concluding;
    conclusion_.emplace(config_, std::move(ended), last, patience, now);
    // Whoever has come while this leader's own round ran is a spare of this job.
    const bool has_led_it = round_ != nullptr && round_->has_started;
    table_.for_each([&](peer& each) {
      if (!each.is_attached()) return;
      if (has_led_it || conclusion_->concerns(each))
        return out_.send(each.link, conclusion_->result());
      table_.drop(each, {refusal_reason::closed});
    });
    wake_.by(now);
  }

  const config& config_;
  const incarnation self_;
  peer_table& table_;
  next_wakeup& wake_;
  outbox& out_;
  proposer proposer_;
  failure_review failure_;
  phase phase_ = phase::gathering;
  known_round* round_ = nullptr;  // Its own last proposal.
  std::size_t votes_needed_ = 0;
  time_point started_at_{};
  std::optional<collective> collective_;
  std::optional<payload> notes_;
  std::set<std::string> troubles_;
  std::optional<conclusion> conclusion_;
};

}  // namespace roster::detail::protocol
