#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <roster/meeting/detail/bulletin.hpp>
#include <roster/meeting/detail/exchange.hpp>
#include <roster/meeting/detail/gathering.hpp>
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
        bulletin_{own, sheet_, alarm_, now} {
    gathering_.round_was_running(now);
    if (last_) known_rounds_.push_back(last_->id());
    if (last_ && rules_.in_rounds) sheet_.set_former(*last_, false);
    set_agenda(std::move(listed), now);
  }

  void set_agenda(std::shared_ptr<const agenda> listed, time_point now) {
    next_agenda_ = std::move(listed);
    source_trouble_.clear();
    if (!agenda_) adopt_agenda();
    changed(now);
  }

  void doubt_agenda_until(time_point end) { gathering_.doubt_agenda_until(end); }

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
    if (now < next_tick()) return;
    reviewed_at_ = now;
    alarm_.clear();
    if (phase_ == phase::gathering || (phase_ == phase::running && rules_.in_rounds))
      adopt_agenda();
    drop_silent(now);
    if (is_in_round() && rules_.rounds.leased && !lease_.keep(now)) {
      end_round({cat("the leader could not keep the lease: ", lease_.trouble())}, now);
    }
    if (rules_.in_rounds || !is_past_meeting()) place_calls(now);
    if (phase_ == phase::gathering) try_to_propose(now);
    if (phase_ == phase::running && rules_.in_rounds) try_to_grow(now);
    if (phase_ == phase::concluding) try_to_dismiss();
    inform_members(now);
    sheet_.for_each_line([&](const line& each) {
      if (each.now != line::state::idle) alarm_.set(each.due);
    });
    alarm_.set(lease_.next_due(now));
  }

  time_point next_tick() const {
    const auto pause = std::chrono::microseconds{4} * static_cast<int>(agenda_->places.size());
    return std::max(alarm_.due(), after(reviewed_at_, pause));
  }

  /// Whether this process has answered at a listed address.
  bool is_confirmed() const { return confirmed_; }

  bool is_running() const { return phase_ == phase::running; }

  /// Whether it has nothing left to lead.
  bool has_resigned() const { return resigned_; }

  /// Whether a newer listing could help.
  bool wants_listing() const {
    return (phase_ == phase::gathering ||
            (is_running() && rules_.in_rounds && !some_have_finished_)) &&
           gathering_.lacks_members();
  }

  /// Whether members that it has called are in a round with another leader.
  bool is_shut_out() const { return gathering_.is_shut_out(); }

  /// How far the meeting has come.
  standing describe_standing(time_point now) const {
    standing told;
    if (exchange_) {
      told.summary = exchange_->summary();
    } else if (phase_ == phase::running) {
      told.summary = cat("round ", last_->round, " is running without this host");
      told.running = true;
    } else {
      told = gathering_.describe(*agenda_, confirmed_, lease_.trouble(), now);
      if (!source_trouble_.empty()) told.summary += "; " + source_trouble_;
      if (phase_ == phase::proposing) told.summary += describe_undecided(sheet_, *agenda_, rules_);
      if (now < ledger_.resume_at()) {
        told.summary += "; pausing, since the job keeps failing";
        told.pausing = true;
      }
    }
    told.fingerprint = agenda_->facts.fingerprint;
    return told;
  }

  /// Tells the members what it knows, and ends any round, before this process stops leading.
  void take_leave(time_point now) {
    if (phase_ == phase::gathering) sheet_.send_to_all(describe_standing(now));
    if (is_in_round()) end_round({cat(name_of(self_), " ", leaving_words())}, now);
  }

 private:
  enum class phase { gathering, proposing, running, concluding, ended };

  bool is_in_round() const { return phase_ == phase::proposing || phase_ == phase::running; }
  bool is_past_meeting() const { return phase_ != phase::gathering && phase_ != phase::proposing; }

  void changed(time_point now) {
    alarm_.set(now);
    bulletin_.mark_stale();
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

  void send_to_seated(message said) {
    sheet_.send_to([](const line& each) { return each.seated; }, std::move(said));
  }

  // What members say.

  void take(line& from, present& member, time_point now) {
    if (from.attached()) return lose(from, absence::not_roster, now);
    from.at->note_answer(from.door, member.who, true);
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
    from.at->note_answer(from.door, no.who, no.has_workers);
    if (no.who == self_ && no.why == absence::elsewhere) gathering_.own_claim_is_elsewhere();
    const bool was_only_probed = no.why == absence::probed && confirmed_;
    lose(from, was_only_probed ? absence::untried : no.why, now);
    if (no.why == absence::running && phase_ == phase::gathering) {
      gathering_.round_was_running(now);
    }
    if (no.ended && last_ && !verdict_ && no.ended->round == last_->id()) {
      sheet_.for_each_line([&](line& each) {
        if (each.attached() && each.member.who != each.at->former) lose(each, absence::closed, now);
      });
      conclude(no.ended->failure);
    }
  }

  void take(line& from, const join& ready, time_point now) {
    if (!from.attached() || (from.seated && is_in_round())) return lose(from, absence::closed, now);
    from.joined = ready;
    from.at->note_answer(from.door, from.member.who, false);
    if (ready.leaving && from.seated) ledger_.members_changed();
  }

  void take(line& from, const accept& yes, time_point now) {
    if (phase_ != phase::proposing || !from.seated || yes.round != last_->round) return;
    if (!std::exchange(from.answered, true) && --awaited_ == 0) start_round(now);
  }

  void take(line& from, report& news, time_point now) {
    if (!from.seated || news.round != last_->round) return;
    if (news.leaving && phase_ == phase::running && from.answered) return excuse(from);
    if (news.leaving) ledger_.members_changed();
    if (phase_ != phase::running) return;
    if (news.leaving) {
      end_round({cat(name_of(from.member.who), " ", leaving_words())}, now);
    } else if (news.failure) {
      end_round({{}, news.failure}, now);
      ledger_.worker_failed(std::move(*news.failure), now);
    } else if (from.at->has_ranks() && !std::exchange(from.answered, true)) {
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

  // Losses.

  // Its workers have finished, and it joins no other round, so the rest need not stop.
  static void excuse(line& finished) {
    finished.seated = false;
    finished.at->former = 0;
    finished.at->former_has_stopped = true;
  }

  void lose(line& from, absence why, time_point now) {
    const bool was_seated = from.seated;
    const incarnation who = from.member.who;
    const bool was_own = from.link == own_link_;
    const bool nobody_of_ours = why == absence::refused || why == absence::not_roster ||
                                why == absence::another_secret || why == absence::another_version;
    if (nobody_of_ours && !from.attached()) from.at->note_answer(from.door, 0, false);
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

  void place_calls(time_point now) {
    const auto is_trying_own = [](const line& each) {
      return each.at->likely_own && each.why == absence::untried;
    };
    const auto call_for = [this](const site& host) {
      return call{
          rules_.job_digest(),
          rules_.settings_digest(),
          {phase_ == phase::running, last_ ? last_->round : 0, rules_.preferred_leader, self_},
          !confirmed_,
          agenda_->facts.fingerprint,
          agenda_->places.size(),
          host.host,
          host.offers,
          known_rounds_};
    };
    sheet_.set_leisurely(phase_ == phase::running);
    if (!confirmed_) {
      const auto is_likely = [](const site& host) { return host.likely_own; };
      alarm_.set(sheet_.place_calls(now, is_likely, call_for));
      if (sheet_.any_line(is_trying_own)) return;
    }
    alarm_.set(sheet_.place_calls(
        now, [](const site&) { return true; }, call_for));
  }

  // Proposing.

  void try_to_propose(time_point now) {
    if (ledger_.has_unsettled_failure() && !gathering_.last_round_has_ended(now)) return;
    if (auto last_failure = ledger_.settle(now)) return conclude(std::move(last_failure));

    const line* own = sheet_.find(own_link_);
    if (confirmed_ && (own == nullptr || own->at->places.empty())) resigned_ = true;
    const auto chosen = gathering_.choose(*agenda_, now);
    if (!chosen || resigned_ || !alarm_.has_come(ledger_.resume_at(), now)) return;
    // Another leader's lease lasts until its round has ended, so the two waits need not add up.
    const bool lease_waits = rules_.rounds.leased && last_ && last_->leader != self_;
    if (!lease_waits && !gathering_.last_round_has_ended(now)) return;
    if (const auto round = next_round(now)) send_proposal(*chosen, *round);
  }

  std::optional<std::uint64_t> next_round(time_point now) {
    std::uint64_t highest = last_ ? last_->round : 0;
    sheet_.for_each_line([&highest](const line& each) {
      if (each.joined) highest = std::max(highest, each.joined->round);
    });
    if (!rules_.rounds.leased) return highest + 1;
    lease_request wanted{lease_request::kind::acquire, 0, highest + 1};
    if (last_ && sheet_.count_maybe_running() == 0) wanted.ended = last_->id();
    return lease_.take_round(wanted, now);
  }

  void send_proposal(const selection& chosen, std::uint64_t round) {
    const auto list = std::make_shared<proposal>();
    list->round = round;
    list->leader = self_;
    list->facts = agenda_->facts;
    list->seats = seats_of(chosen, *agenda_, gathering_.has_veterans() ? last_.get() : nullptr);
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
    if (known_rounds_.size() == 8) known_rounds_.erase(known_rounds_.begin());
    known_rounds_.push_back(list->id());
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
        awaited_ += each.at->has_ranks() ? 1 : 0;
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
    gathering_.round_was_running(now);
    sheet_.call_again(now);
  }

  void try_to_grow(time_point now) {
    const auto size = some_have_finished_ ? std::nullopt : gathering_.larger_size(*agenda_, now);
    if (size)
      end_round({cat("the job grows from ", sheet_.count_former(), " to ", *size, " hosts")}, now);
  }

  void conclude(std::optional<worker_failure> failure) {
    phase_ = phase::concluding;
    verdict_ = verdict{last_->id(), std::move(failure)};
    sheet_.for_each_line([](line& each) { each.answered = false; });
    sheet_.send_to_all(*verdict_);
    if (rules_.rounds.leased) lease_.release();
  }

  // Nobody goes until all have the verdict. If one cannot be told, this member stays for a while,
  // so that it can be asked.
  void try_to_dismiss() {
    if (sheet_.any_line([](const line& each) { return each.attached() && !each.answered; })) return;
    std::size_t told = 0;
    sheet_.for_each_line([&told](const line& each) {
      told += each.attached() && each.member.who == each.at->former ? 1 : 0;
    });
    const bool all_told = told == sheet_.count_former();
    sheet_.send_to([&](const line& each) { return all_told || each.link != own_link_; }, dismiss{});
    phase_ = phase::ended;
    resigned_ = true;
  }

  void inform_members(time_point now) {
    bulletin_.send_beats(now);
    if (phase_ == phase::concluding || phase_ == phase::ended) return;
    auto news = bulletin_.send_standing(now, [&] { return describe_standing(now); });
    // Once confirmed, the leader's own process gets the news as any member does.
    if (news && !confirmed_) out_.tell(std::move(*news));
  }

  const rules& rules_;
  const incarnation self_;
  outbox& out_;
  std::shared_ptr<const agenda> agenda_;
  std::shared_ptr<const agenda> next_agenda_;  // Held back while a proposal is out.
  std::string source_trouble_;
  std::shared_ptr<const proposal> last_;
  std::vector<round_id> known_rounds_;  // That one, and a few before it.
  call_sheet sheet_{rules_, out_};
  link_id own_link_ = 0;

  phase phase_ = phase::gathering;
  std::size_t awaited_ = 0;  // The seated members that have yet to accept, or to finish.
  bool confirmed_ = false;
  bool resigned_ = false;
  bool some_have_finished_ = false;

  alarm alarm_;
  gathering gathering_{rules_, self_, sheet_, alarm_};
  bulletin bulletin_;
  restart_ledger ledger_{rules_, last_.get()};
  lease_hold lease_{rules_, out_};
  std::optional<exchange> exchange_;
  std::optional<verdict> verdict_;

  time_point reviewed_at_{};
  time_point next_call_again_{};
};

}  // namespace roster::detail::protocol
