#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "promises.hpp"

namespace simulation {

/// What must hold of checks, blame and verdicts, whatever the faults. Like `promises`, it sees only
/// what programs say and are told, and what is sent.
class health_promises {
 public:
  health_promises(const settings& job, const timeline& time, promises& checks)
      : job_{job}, time_{time}, checks_{checks} {}

  // Verdicts.

  void told_of_failure(const process& who) {
    checks_.require(!std::exchange(of(who).awaits_verdict, true), one_verdict);
  }

  void told_verdict(const process& who) {
    checks_.require(std::exchange(of(who).awaits_verdict, false), one_verdict);
  }

  /// It is in another round, or has been dismissed.
  void moves_on(const process& who) { checks_.require(!of(who).awaits_verdict, one_verdict); }

  void judges(const process& leader, const round& failed) { of(leader).judged = &failed; }

  void sends_verdict(const process& leader, const process& to) {
    checks_.require(!to.has_workers || to.running != of(leader).judged,
                    "a failure is judged only when all who are in touch have stopped");
  }

  // Checks.

  void check_is_due(const process& who, std::uint64_t ticket) { of(who).ticket = ticket; }

  void checked(const process& who, std::uint64_t ticket, bool passes) {
    record& own = of(who);
    own.is_checked = own.is_checked || (ticket != 0 && ticket == own.ticket);
    own.has_ever_passed = own.has_ever_passed || passes;
    own.was_ever_aside = own.was_ever_aside || !passes;
    own.faulty_since = passes ? duration::max() : std::min(own.faulty_since, time_.now());
  }

  bool has_fault(const process& who) { return of(who).faulty_since != duration::max(); }

  void follows(const process& member, const process& leader) {
    of(leader).followers.insert(&member);
  }

  void grows(const process& leader, std::size_t size) {
    const auto has_passed = [this](const process* each) { return of(*each).has_ever_passed; };
    const auto& all = of(leader).followers;
    const auto passed = static_cast<std::size_t>(std::count_if(all.begin(), all.end(), has_passed));
    checks_.require(!job_.checks_hosts || passed >= size,
                    "a job grows only for hosts that have passed their check");
  }

  // Blame.

  /// A leader's clock may run fast.
  void blamed(const process& who, duration lasts) {
    record& own = of(who);
    own.blamed_until = time_.now() + lasts / 20 * 19;
    own.knows_blame = false;
    own.was_ever_aside = true;
  }

  /// Until then the blame would be lost with its leader.
  void hears_of_blame(const process& who) { of(who).knows_blame = true; }

  void blame_is_cleared(const process& who) { of(who).blamed_until = {}; }

  // Rounds.

  void asked(const process& to, const round& list) {
    if (list.commit_order != 0) return;
    const record& own = of(to);
    if (list.has(to) && own.knows_blame && time_.now() < own.blamed_until)
      lists_[&list].has_blamed = true;
    // With checks, its first result may have been on its way.
    if (!list.has(to) && !own.was_ever_aside && !job_.checks_hosts)
      lists_[&list].has_fit_spare = true;
  }

  /// A fault that is found later may cross the commit.
  void accepted(const process& member, const round& list) {
    if (list.has(member) && list.commit_order == 0 && of(member).faulty_since < time_.now())
      lists_[&list].has_faulty = true;
  }

  void starts(const process& member, const round& list) {
    const list_record& known = lists_[&list];
    checks_.require(!job_.checks_hosts || of(member).is_checked,
                    "a host is checked before each of its rounds");
    checks_.require(!known.has_faulty, "a host that has failed its check gets no rank");
    checks_.require(
        !known.has_blamed || (list.members.size() == job_.fewest && !known.has_fit_spare),
        "a blamed host gets a rank only to reach the minimum");
    stands_by(member);
  }

  void stands_by(const process& spare) {
    moves_on(spare);
    of(spare).ticket = 0;
    of(spare).is_checked = false;
  }

 private:
  static constexpr const char* one_verdict = "each failure that a host is told of has one verdict";

  struct record {
    bool awaits_verdict = false;
    const round* judged = nullptr;  // The last, as leader.
    std::set<const process*> followers;
    std::uint64_t ticket = 0;  // Of the check that counts for its next round.
    bool is_checked = false;
    bool has_ever_passed = false;
    bool was_ever_aside = false;
    duration faulty_since = duration::max();
    duration blamed_until{};
    bool knows_blame = false;
  };

  struct list_record {
    bool has_faulty = false;
    bool has_blamed = false;
    bool has_fit_spare = false;
  };

  record& of(const process& who) {
    if (records_.size() <= who.number) records_.resize(who.number + 1);
    return records_[who.number];
  }

  const settings& job_;
  const timeline& time_;
  promises& checks_;
  std::deque<record> records_;
  std::map<const round*, list_record> lists_;
};

}  // namespace simulation
