#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>

#include "world.hpp"

namespace simulation {

/// A survey that expects answers, and what has come of it.
struct asked_survey {
  const process* asker;
  std::optional<protocol::survey_result> result{};
};

/// The part of each agent that checks its host, lays blame, and asks and answers surveys.
class doctors {
 public:
  explicit doctors(world& all) : world_{all} {
    if (!world_.job.has_hosts()) return;
    world_.on_notice = [this](process& who, const protocol::notice& news) {
      std::visit([&](const auto& each) { this->take(who, each); }, news);
    };
    world_.on_judgement = [this](process& leader, const protocol::failed_round& failed,
                                 protocol::failure_decision& decided) {
      judge(leader, failed, decided);
    };
  }

  /// How long a check or an answer may take when nothing is wrong.
  static constexpr milliseconds quickly{100};

  std::set<const host*> faulty;
  duration longest_check = quickly;
  const process* mute = nullptr;  ///< It answers no survey.

  bool are_there() const { return world_.job.has(hazard::set_aside) && world_.job.has_hosts(); }

  void act_in_storm(duration length) {
    if (!are_there()) return;
    is_stormy_ = true;
    longest_check = time_.up_to(seconds{8});
    for (std::size_t left = 2 + time_.below(10); left > 0; --left)
      time_.after(time_.evenly_up_to(length), [this] { act(); });
  }

  /// All hosts recover, and failures are nobody's fault. Returns how long it takes for that to
  /// show.
  duration calm_down() {
    if (!std::exchange(is_stormy_, false)) return {};
    faulty.clear();
    return std::max<duration>(std::exchange(longest_check, quickly), longest_blame) + seconds{1};
  }

  /// As a program does by itself.
  void recheck(process& who) { check(who, 0); }

  /// These hold for the next failure that is judged.
  void will_blame(const process& who, duration lasts) { planned_ = {&who, lasts}; }
  void will_clear_blame() { planned_ = {nullptr, {}, true}; }

  const asked_survey& ask(process& asker, duration waits) {
    const asked_survey& added = surveys_.emplace_back(asked_survey{&asker});
    const protocol::survey said{surveys_.size(), {question_of(surveys_.size())}, waits};
    world_.loop.post(asker, [&asker, said](time_point) { asker.member->requests().ask(said); });
    return added;
  }

  /// For when a round has run undisturbed for longer than any survey waits.
  void require_nothing_owed() {
    for (const asked_survey& each : surveys_)
      world_.checks.require(each.result || !each.asker->is_alive(), one_result);
    for (const process& each : world_.processes) {
      if (each.is_alive() && !each.leaving) world_.health.moves_on(each);
    }
  }

  bool has_heard_of(const process& who, const process& aside) const {
    return heard_.count({&who, aside.id}) != 0;
  }

 private:
  static constexpr const char* one_result = "each survey has one result";
  static constexpr seconds longest_blame{12};

  struct plan {
    const process* blamed = nullptr;
    duration lasts{};
    bool clears = false;
  };

  static std::string question_of(std::uint64_t ticket) { return std::to_string(ticket) + "?"; }

  void act() {
    if (!is_stormy_ || world_.processes.empty()) return;
    process& who = world_.processes[time_.below(world_.processes.size())];
    const std::size_t what = time_.below(8);
    if (what < 2) faulty.insert(who.home);
    if (what == 2) faulty.clear();
    if (what < 4 && !time_.one_in(3)) recheck(who);
    if (what == 4) ask(who, duration{1} + time_.up_to(seconds{3}));
    if (what > 4) world_.end_workers(who, job_end::failed);
  }

  void check(process& who, std::uint64_t ticket) {
    world_.loop.post_after(who, time_.up_to(longest_check), [this, &who, ticket](time_point now) {
      const bool passes = faulty.count(who.home) == 0;
      if (ticket != 0 || passes == world_.health.has_fault(who))
        world_.trace(who, passes ? "passes its check" : "fails its check");
      world_.health.checked(who, ticket, passes);
      who.member->fitness().set_result(ticket, passes ? "" : "a GPU is missing", now);
      if (passes || !rechecking_.insert(&who).second) return;
      time_.after(seconds{1}, [this, &who] {
        rechecking_.erase(&who);
        recheck(who);
      });
    });
  }

  void judge(process& leader, const protocol::failed_round& failed,
             protocol::failure_decision& decided) {
    const round& list = *world_.checks.find(failed.list->id);
    world_.health.judges(leader, list);
    if (!failed.counts) return;
    plan chosen = std::exchange(planned_, {});
    if (is_stormy_) {
      const process* suspect = time_.one_in(4) ? nullptr : &world_.any_member_of(list);
      chosen = {suspect, time_.evenly_up_to(longest_blame), time_.one_in(4)};
    }
    if (chosen.clears && last_blamed_ != nullptr) {
      decided.cleared = last_blamed_->id;
      world_.health.blame_is_cleared(*last_blamed_);
    }
    if (chosen.blamed == nullptr) return;
    last_blamed_ = chosen.blamed;
    decided.blamed = chosen.blamed->id;
    decided.blamed_for = "it keeps failing";
    decided.blame_lasts = chosen.lasts;
    world_.health.blamed(*chosen.blamed, chosen.lasts);
  }

  void take(process& who, const protocol::check_due& due) {
    world_.health.check_is_due(who, due.ticket);
    check(who, due.ticket);
  }

  void take(process& who, const protocol::started& agreed) {
    world_.health.starts(who, *world_.checks.find(agreed.list->id));
  }

  void take(process& who, const protocol::standing_by&) { world_.health.stands_by(who); }

  void take(process& who, const protocol::stop& why) {
    if (why.cause == protocol::stop_cause::failed) world_.health.told_of_failure(who);
  }

  void take(process& who, const protocol::stood_down& ended) { take(who, ended.why); }
  void take(process& who, const protocol::verdict&) { world_.health.told_verdict(who); }

  void take(process& who, const protocol::dismissed&) {
    if (!who.leaving && !who.exiting) world_.health.moves_on(who);
  }

  void take(process& who, const protocol::host_set_aside& news) {
    heard_.insert({&who, news.agent});
  }

  void take(process& who, const protocol::survey& asked) {
    if (&who == mute) return;
    const protocol::survey_answer given{asked.ticket, {asked.question.bytes + who.name}};
    world_.loop.post_after(who, time_.up_to(longest_check),
                           [&who, given](time_point) { who.member->requests().answer(given); });
  }

  void take(process& who, const protocol::survey_result& given) {
    asked_survey& asked = surveys_.at(given.ticket - 1);
    world_.checks.require(asked.asker == &who && !asked.result, one_result);
    asked.result = given;
    std::set<std::string> distinct;
    for (const protocol::payload& each : given.answers) {
      world_.checks.require(
          each.bytes.rfind(question_of(given.ticket), 0) == 0 && distinct.insert(each.bytes).second,
          "a survey has only answers to its own question, and one from each host");
    }
  }

  template <class Other>
  void take(process&, const Other&) {}

  world& world_;
  timeline& time_ = world_.time;
  bool is_stormy_ = false;
  plan planned_;
  const process* last_blamed_ = nullptr;
  std::set<const process*> rechecking_;
  std::deque<asked_survey> surveys_;
  std::set<std::pair<const process*, protocol::incarnation>> heard_;
};

}  // namespace simulation
