#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include <roster/meeting/detail/exchange.hpp>
#include <roster/meeting/detail/lease_hold.hpp>
#include <roster/meeting/detail/restart_ledger.hpp>

namespace roster::detail::protocol {

/// The leader's side of the protocol. It calls every listed address, its own included, and has no
/// say over others until it has heard its own process answer. Safety does not rest on there being
/// only one leader, but on each member's accepting only one list at a time.
class chair {
 public:
  chair(const rules& own, incarnation self, std::shared_ptr<const agenda> listed,
        std::shared_ptr<const proposal> last, outbox& out, time_point now)
      : rules_{own},
        self_{self},
        out_{out},
        last_{std::move(last)},
        run_on_until_{after(now, own.longest_run_on())},
        next_beat_{after(now, own.beat_interval())},
        next_standing_{after(now, standing_pause(0))} {
    if (last_ && rules_.in_rounds) sheet_.set_former(*last_, false);
    set_agenda(std::move(listed), now);
  }

  void set_agenda(std::shared_ptr<const agenda> listed, time_point now) {
    next_agenda_ = std::move(listed);
    source_trouble_.clear();
    if (!agenda_) adopt_agenda();
    changed(now);
  }

  void set_source_trouble(std::string trouble, time_point now) {
    source_trouble_ = std::move(trouble);
    changed(now);
  }

  void connected(link_id link) {
    line* from = sheet_.find(link);
    if (from != nullptr && from->now == line::state::dialling) from->now = line::state::connected;
  }

  void heard(link_id link, time_point now) {
    line* from = sheet_.find(link);
    if (from != nullptr && from->attached()) from->due = rules_.silent_at(now, link == own_link_);
  }

  void receive(link_id link, message said, time_point now) {
    line* from = sheet_.find(link);
    if (from == nullptr) return;
    if (!std::holds_alternative<beat>(said)) changed(now);
    std::visit([&](auto& body) { this->take(*from, body, now); }, said);
    heard(link, now);
  }

  void closed(link_id link, absence why, time_point now) {
    if (line* from = sheet_.find(link)) lose(*from, why, now);
  }

  void lease_answered(std::uint64_t ticket, const result<std::uint64_t>& round, time_point now) {
    lease_.answered(ticket, round, now);
    changed(now);
  }

  /// Somebody else is leading, who may be listed and waiting.
  void call_again(time_point now) {
    if (now < next_call_again_) return;
    next_call_again_ = after(now, seconds{1});
    sheet_.call_again(now);
    changed(now);
  }

  /// All the work that grows with the number of members is done here, and no more often than that
  /// number allows.
  void tick(time_point now) {
    if (now < review_at_) return;
    reviewed_at_ = now;
    review_at_ = never;
    if (phase_ == phase::gathering || (phase_ == phase::running && rules_.in_rounds))
      adopt_agenda();
    drop_silent(now);
    if (is_in_round() && rules_.rounds.leased && !lease_.keep(now)) {
      end_round({cat("the leader has lost the lease: ", lease_.trouble())}, now);
    }
    if (rules_.in_rounds || !is_past_meeting()) place_calls(now);
    if (phase_ == phase::gathering) try_to_propose(now);
    if (phase_ == phase::running && rules_.in_rounds) try_to_grow(now);
    if (phase_ == phase::concluding) try_to_dismiss();
    inform_members(now);
    sheet_.for_each_line([&](const line& each) {
      if (each.now != line::state::idle) wake_at(each.due);
    });
    wake_at(lease_.next_due(now));
  }

  time_point next_tick() const { return review_at_; }

  /// Whether this process has answered at a listed address.
  bool is_confirmed() const { return confirmed_; }

  /// Whether it has nothing left to lead.
  bool has_resigned() const { return resigned_; }

  /// Whether a newer listing could help.
  bool wants_listing() const { return phase_ == phase::gathering && lacks_members_; }

  /// Whether members that it has called are in a round with another leader.
  bool is_shut_out() const { return shut_out_; }

  /// How far the meeting has come.
  standing describe_standing(time_point now) const {
    standing told;
    if (exchange_) {
      told.summary = exchange_->summary();
    } else if (phase_ == phase::running) {
      told.summary = cat("round ", last_->round, " is running without this host");
      told.running = true;
    } else {
      told = describe_gathering(now);
    }
    told.fingerprint = agenda_->facts.fingerprint;
    return told;
  }

  /// Tells the members what it knows, and ends any round, before this process stops leading.
  void take_leave(time_point now) {
    send_to_all(describe_standing(now));
    if (is_in_round()) end_round({cat(name_of(self_), " ", leaving_words())}, now);
  }

 private:
  enum class phase { gathering, proposing, running, concluding, ended };

  bool is_in_round() const { return phase_ == phase::proposing || phase_ == phase::running; }
  bool is_past_meeting() const { return phase_ != phase::gathering && phase_ != phase::proposing; }

  static duration standing_pause(std::size_t hosts) {
    return milliseconds{200} + std::chrono::microseconds{200} * static_cast<int>(hosts);
  }

  void wake_at(time_point when) { review_at_ = std::min(review_at_, when); }

  void changed(time_point now) {
    const auto pause = std::chrono::microseconds{2} * static_cast<int>(agenda_->places.size());
    wake_at(std::max(now, after(reviewed_at_, pause)));
    standing_is_stale_ = true;
  }

  void adopt_agenda() {
    if (!next_agenda_) return;
    agenda_ = std::exchange(next_agenda_, nullptr);
    sheet_.set_places(*agenda_);
  }

  const char* leaving_words() const { return rules_.in_rounds ? "is leaving" : "has left"; }

  std::string name_of(incarnation who) const {
    for (std::size_t i = 0; last_ && i < last_->seats.size(); ++i) {
      if (last_->seats[i].holder == who) return describe_seat(*last_, i);
    }
    return "a member";
  }

  template <class Wanted>
  void send_to(Wanted wanted, message said) {
    const shared_message shared = outbox::share(std::move(said));
    sheet_.for_each_line([&](const line& each) {
      if (each.attached() && wanted(each)) out_.send(each.link, shared);
    });
  }

  void send_to_all(message said) {
    send_to([](const line&) { return true; }, std::move(said));
  }

  void send_to_seated(message said) {
    send_to([](const line& each) { return each.seated; }, std::move(said));
  }

  // What members say.

  void take(line& from, present& member, time_point now) {
    if (from.attached()) return lose(from, absence::not_roster, now);
    note_answer(from, member.who, true);
    // A process of the next job must not take the end of this one for its own.
    if (verdict_ && member.who != from.at->former) return lose(from, absence::closed, now);
    if (member.who == self_) {
      own_link_ = from.link;
      confirmed_ = true;
    }
    sheet_.attach(from, std::move(member));
    if (from.link == own_link_) sheet_.call_again(now);
    if (verdict_) out_.send(from.link, *verdict_);
  }

  void take(line& from, const refusal& no, time_point now) {
    note_answer(from, no.who, no.has_workers);
    const bool was_only_probed = no.why == absence::probed && confirmed_;
    lose(from, was_only_probed ? absence::untried : no.why, now);
    if (no.why == absence::running && phase_ == phase::gathering) {
      run_on_until_ = after(now, rules_.longest_run_on());
    }
    if (no.ended && last_ && !verdict_ && no.ended->round == last_->round &&
        no.ended->leader == last_->leader) {
      sheet_.for_each_line([&](line& each) {
        if (each.attached() && each.member.who != each.at->former) lose(each, absence::closed, now);
      });
      conclude(no.ended->failure);
    }
  }

  void take(line& from, const join& ready, time_point now) {
    if (!from.attached() || (from.seated && is_in_round())) return lose(from, absence::closed, now);
    from.joined = ready;
    note_answer(from, from.member.who, false);
    if (ready.leaving && from.seated) ledger_.members_changed();
  }

  void take(line& from, const accept& yes, time_point now) {
    if (phase_ != phase::proposing || !from.seated || yes.round != last_->round) return;
    if (!std::exchange(from.answered, true) && --awaited_ == 0) start_round(now);
  }

  void take(line& from, report& news, time_point now) {
    if (!from.seated || news.round != last_->round) return;
    if (news.leaving) ledger_.members_changed();
    if (phase_ != phase::running) return;
    if (news.leaving) {
      end_round({cat(name_of(from.member.who), " ", leaving_words())}, now);
    } else if (news.failure) {
      end_round({{}, news.failure}, now);
      ledger_.worker_failed(std::move(*news.failure), now);
    } else if (has_ranks(from) && !std::exchange(from.answered, true)) {
      some_have_finished_ = true;
      if (--awaited_ == 0) conclude(std::nullopt);
    }
  }

  void take(line& from, contribute& given, time_point now) {
    if (!exchange_ || !from.seated) return;
    if (auto added = exchange_->add(from.member.who, std::move(given)); !added) {
      return end_round({added.error().message(), {}, added.error().code()}, now);
    }
    if (auto all = exchange_->take()) send_to_seated(std::move(*all));
  }

  void take(line& from, const noted&, time_point) {
    if (verdict_) from.answered = true;
  }

  void take(line& from, const beat&, time_point now) {
    if (!from.attached()) lose(from, absence::not_roster, now);
  }

  template <class LeadersOwn>
  void take(line& from, const LeadersOwn&, time_point now) {
    lose(from, absence::not_roster, now);
  }

  // Whoever answers at the door of the last round's member shows whether that one still runs.
  static void note_answer(line& from, incarnation who, bool may_have_workers) {
    site& host = *from.at;
    const bool is_former = who == host.former;
    if (is_former ? !may_have_workers : from.door == host.former_door) {
      host.former_has_stopped = true;
    }
  }

  // Losses.

  void lose(line& from, absence why, time_point now) {
    const bool was_seated = from.seated;
    const incarnation who = from.member.who;
    const bool was_own = from.link == own_link_;
    const bool nobody_of_ours = why == absence::refused || why == absence::not_roster ||
                                why == absence::another_secret || why == absence::another_version;
    if (nobody_of_ours && !from.attached()) note_answer(from, 0, false);
    sheet_.drop(from, why, now);
    changed(now);
    resigned_ = resigned_ || was_own;
    if (!was_seated) return;
    ledger_.members_changed();
    if (!is_in_round()) return;
    end_round({cat(name_of(who), why == absence::silent ? " has fallen silent" : " has gone")},
              now);
  }

  void drop_silent(time_point now) {
    sheet_.for_each_line([&](line& each) {
      if (each.now == line::state::idle || now < each.due) return;
      lose(each, each.now == line::state::connected ? absence::mute : absence::silent, now);
    });
  }

  // Calling.

  template <class Test>
  bool any_line(Test test) const {
    return std::any_of(sheet_.sites().begin(), sheet_.sites().end(), [&](const auto& entry) {
      return std::any_of(entry.second.lines.begin(), entry.second.lines.end(), test);
    });
  }

  void place_calls(time_point now) {
    const auto is_trying_own = [](const line& each) {
      return each.at->likely_own && each.why == absence::untried;
    };
    const auto call_for = [this](const site& host) {
      return call{rules_.job_digest(),
                  rules_.settings_digest(),
                  {last_ ? last_->round : 0, rules_.preferred_leader, self_},
                  !confirmed_,
                  agenda_->facts.fingerprint,
                  agenda_->places.size(),
                  host.host,
                  host.offers};
    };
    sheet_.set_leisurely(phase_ == phase::running);
    if (!confirmed_) {
      const auto is_likely = [](const site& host) { return host.likely_own; };
      wake_at(sheet_.place_calls(now, is_likely, call_for));
      if (any_line(is_trying_own)) return;
    }
    wake_at(sheet_.place_calls(
        now, [](const site&) { return true; }, call_for));
  }

  // Proposing.

  selection choose() const {
    return select(find_holders(sheet_, *agenda_, rules_), *agenda_, self_, rules_);
  }

  bool has_ranks(const line& member) const {
    const auto& offers = member.at->offers;
    return std::any_of(offers.begin(), offers.end(),
                       [](const offer& o) { return has_rank(o.job); });
  }

  std::size_t count_former(bool only_unaccounted) const {
    const auto counts = [only_unaccounted](const auto& entry) {
      return entry.second.former != 0 && !(only_unaccounted && entry.second.former_has_stopped);
    };
    const auto& sites = sheet_.sites();
    return static_cast<std::size_t>(std::count_if(sites.begin(), sites.end(), counts));
  }

  bool has_settled(const selection& chosen, time_point now) {
    if (chosen.digest != std::exchange(digest_, chosen.digest)) {
      settled_at_ = after(now, rules_.settle);
    }
    if (chosen.full || now >= settled_at_) return true;
    wake_at(settled_at_);
    return false;
  }

  bool has_passed(time_point when, time_point now) {
    if (now < when) wake_at(when);
    return now >= when;
  }

  void try_to_propose(time_point now) {
    const bool all_stopped = count_former(true) == 0;
    if (ledger_.has_unsettled_failure() && !all_stopped && !has_passed(run_on_until_, now)) return;
    if (auto last_failure = ledger_.settle(now)) return conclude(std::move(last_failure));

    const line* own = sheet_.find(own_link_);
    if (confirmed_ && (own == nullptr || own->at->places.empty())) resigned_ = true;
    const selection chosen = choose();
    const bool has_run = any_line([](const line& l) { return l.joined && l.joined->has_run; });
    const bool is_whole_again = has_run && chosen.members >= count_former(false);
    const bool settled = is_whole_again || has_settled(chosen, now);
    shut_out_ = any_line([](const line& each) { return each.why == absence::running; });
    const bool waits_only_for_stops = !all_stopped && !any_line([](const line& each) {
      return each.at->former != 0 && each.failures > 0 && !each.at->former_has_stopped;
    });
    lacks_members_ = !chosen.full && !waits_only_for_stops;

    // One that has not answered yet may be about to say that the job is running.
    if (!chosen.enough() || !settled || shut_out_ || resigned_ ||
        any_line([](const line& each) { return each.why == absence::untried; }) ||
        (!all_stopped && !has_passed(run_on_until_, now)) ||
        !has_passed(ledger_.resume_at(), now)) {
      return;
    }
    std::optional<std::uint64_t> round = last_ ? last_->round + 1 : 1;
    if (rules_.rounds.leased) {
      lease_request wanted{lease_request::kind::acquire, 0, *round};
      if (last_ && all_stopped) {
        wanted.ended_leader = last_->leader;
        wanted.ended_round = last_->round;
      }
      round = lease_.take_round(wanted, now);
    }
    if (round) send_proposal(chosen, *round, has_run);
  }

  void send_proposal(const selection& chosen, std::uint64_t round, bool keep_ranks) {
    const auto list = std::make_shared<proposal>();
    list->round = round;
    list->leader = self_;
    list->facts = agenda_->facts;
    list->seats = seats_of(chosen, *agenda_, keep_ranks ? last_.get() : nullptr);
    ledger_.write_into(*list);

    sheet_.for_each_line([&](line& each) {
      const auto is_its = [&](std::size_t i) { return chosen.of_place[i] == &each; };
      each.seated = std::any_of(each.at->places.begin(), each.at->places.end(), is_its);
      each.answered = false;
      if (each.seated && each.joined && each.member.who == list->seats.front().holder) {
        list->free_port = each.joined->free_port;
      }
    });
    last_ = list;
    if (rules_.in_rounds) sheet_.set_former(*list, true);
    awaited_ = chosen.members;
    phase_ = phase::proposing;
    send_to_seated(propose{last_});
  }

  // Rounds.

  void start_round(time_point now) {
    if (rules_.rounds.leased && !lease_.keep(now)) return;  // The next tick withdraws.
    phase_ = phase::running;
    send_to_seated(commit{last_->round});
    some_have_finished_ = false;
    ledger_.round_started(now);
    if (rules_.in_rounds) {
      sheet_.set_former(*last_, false);
    } else {
      exchange_.emplace(*last_);
    }
    sheet_.for_each_line([&](line& each) {
      if (each.seated) {
        each.joined.reset();
        each.answered = false;
        awaited_ += has_ranks(each) ? 1 : 0;
      } else if (!rules_.in_rounds) {
        if (each.attached()) out_.send(each.link, standing{0, 0, started_without_you});
        sheet_.drop(each, absence::closed, now);
      }
    });
  }

  void end_round(stop why, time_point now) {
    if (exchange_ && why.code == errc::unavailable && !exchange_->summary().empty()) {
      why.why += "; " + exchange_->summary();
    }
    send_to_seated(std::move(why));
    const bool had_started = phase_ == phase::running;
    phase_ = had_started && !rules_.in_rounds ? phase::ended : phase::gathering;
    exchange_.reset();
    lease_.round_has_ended();
    changed(now);
    if (!had_started) return sheet_.for_each_line([](line& each) { each.seated = false; });
    run_on_until_ = after(now, rules_.longest_run_on());
    sheet_.call_again(now);
  }

  void try_to_grow(time_point now) {
    if (some_have_finished_ || !any_line([](const line& l) { return l.joined && !l.seated; }))
      return;
    const selection chosen =
        select(find_holders(sheet_, *agenda_, rules_, true), *agenda_, self_, rules_);
    const std::size_t before = count_former(false);
    if (chosen.enough() && chosen.members > before && has_settled(chosen, now)) {
      end_round({cat("the job grows from ", before, " to ", chosen.members, " hosts")}, now);
    }
  }

  void conclude(std::optional<worker_failure> failure) {
    phase_ = phase::concluding;
    verdict_ = verdict{last_->round, last_->leader, std::move(failure)};
    sheet_.for_each_line([](line& each) { each.answered = false; });
    send_to_all(*verdict_);
    if (rules_.rounds.leased) lease_.release();
  }

  // Nobody goes until all have the verdict. If one cannot be told, this member stays for a while,
  // so that it can be asked.
  void try_to_dismiss() {
    if (any_line([](const line& each) { return each.attached() && !each.answered; })) return;
    std::size_t told = 0;
    sheet_.for_each_line([&told](const line& each) {
      told += each.attached() && each.member.who == each.at->former ? 1 : 0;
    });
    const bool all_told = told == count_former(false);
    send_to([&](const line& each) { return all_told || each.link != own_link_; }, dismiss{});
    phase_ = phase::ended;
    resigned_ = true;
  }

  // Informing.

  static constexpr const char* started_without_you = "the job has started without this member";

  standing describe_gathering(time_point now) const {
    const holders come = find_holders(sheet_, *agenda_, rules_);
    const selection chosen = select(come, *agenda_, self_, rules_);
    standing told = count_standing(chosen, *agenda_);
    const std::string absent = describe_absent(sheet_, come, *agenda_, rules_);
    if (!confirmed_) {
      told.summary = cat("this member is not listed: ",
                         agenda_->exclusion.empty()
                             ? cat("no address of ", agenda_->facts.origin, " leads to it")
                             : agenda_->exclusion);
    }
    told.summary += absent;
    if (shut_out_) {
      told.summary += cat("; ", started_without_you,
                          ", or else each job needs a meet_options::run_id of its own");
    } else if (chosen.enough() && !chosen.full && now < settled_at_) {
      told.summary += "; they have not yet stayed the same for the settling time";
    } else if (chosen.enough() && now < run_on_until_ && count_former(true) != 0) {
      told.summary += "; a host of the last round may still be running";
    } else if (chosen.enough() && !lease_.trouble().empty()) {
      told.summary += "; " + lease_.trouble();
    }
    if (!source_trouble_.empty()) told.summary += "; " + source_trouble_;
    return told;
  }

  void inform_members(time_point now) {
    if (has_passed(next_beat_, now)) {
      send_to_all(beat{});
      next_beat_ = after(now, rules_.beat_interval());
      wake_at(next_beat_);
    }
    if (!standing_is_stale_ || verdict_ || !has_passed(next_standing_, now)) return;
    standing_is_stale_ = false;
    next_standing_ = after(now, standing_pause(agenda_->places.size()));
    const standing told = describe_standing(now);
    const bool is_news = !(told == std::exchange(standing_, told));
    if (!confirmed_ && is_news) out_.tell(told);
    send_to([is_news](const line& each) { return is_news || !each.informed; }, told);
    sheet_.for_each_line([](line& each) { each.informed = each.attached(); });
  }

  const rules& rules_;
  const incarnation self_;
  outbox& out_;
  std::shared_ptr<const agenda> agenda_;
  std::shared_ptr<const agenda> next_agenda_;  // Held back while a proposal is out.
  std::string source_trouble_;
  std::shared_ptr<const proposal> last_;
  call_sheet sheet_{rules_, out_};
  link_id own_link_ = 0;

  phase phase_ = phase::gathering;
  std::size_t awaited_ = 0;  // The seated members that have yet to accept, or to finish.
  bool confirmed_ = false;
  bool resigned_ = false;
  bool shut_out_ = false;
  bool lacks_members_ = false;
  bool some_have_finished_ = false;
  std::uint64_t digest_ = 0;
  time_point settled_at_{};
  time_point run_on_until_;  // By then the last round has ended on every host.

  restart_ledger ledger_{rules_, last_.get()};
  lease_hold lease_{rules_, out_};
  std::optional<exchange> exchange_;
  std::optional<verdict> verdict_;

  time_point review_at_ = never;
  time_point reviewed_at_{};
  time_point next_beat_;
  time_point next_standing_;
  time_point next_call_again_{};
  standing standing_;
  bool standing_is_stale_ = true;
};

}  // namespace roster::detail::protocol
