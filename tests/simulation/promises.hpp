#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "process.hpp"
#include "settings.hpp"

namespace simulation {

/// Watches what our job's processes do, and notes the first promise that is broken. It sees nothing
/// of the protocol's own state.
class promises {
 public:
  promises(const settings& job, const timeline& time, const std::deque<process>& all)
      : job_{job}, time_{time}, all_{all} {}

  const std::string& broken() const { return broken_; }

  void require(bool holds, const char* promise) {
    if (!holds && broken_.empty()) broken_ = promise;
  }

  /// A leader sends one list to many, so it may be known already.
  round& proposed(const process& leader, std::uint64_t number, std::size_t size) {
    if (round* known = find({number, leader.id})) return *known;
    return rounds_.emplace_back(round{number, &leader, std::vector<const process*>(size)});
  }

  void assigned(round& list, std::size_t rank, const process& member) {
    const bool is_free = rank < list.members.size() && list.members[rank] == nullptr;
    require(is_free, "a round has one list");
    if (is_free) list.members[rank] = &member;
  }

  /// Null if no leader has proposed it.
  round* find(const protocol::round_id& id) {
    const auto is_it = [&id](const round& each) { return each.id() == id; };
    const auto found = std::find_if(rounds_.rbegin(), rounds_.rend(), is_it);
    return found != rounds_.rend() ? &*found : nullptr;
  }

  void follows(const process& member, const process& leader) {
    require(member.whose != owner::us || leader.whose != owner::stranger,
            "nobody follows a stranger");
  }

  void accepted(process& member, round& list) {
    list.accepted.insert(&member);
    const std::uint64_t before = member.highest_accepted;
    member.highest_accepted = std::max(before, list.number);
    require(list.number > before || !list.has(member) || member.running == &list,
            "a member accepts one list a round, in rising order");
  }

  /// From then on nobody can rule out that the round has run.
  void committed(round& list) {
    if (list.commit_order == 0 && list.leader->whose == owner::us) list.commit_order = ++commits_;
  }

  void starting(const process& member, round& list, const protocol::started& agreed) {
    work_has_changed();
    require(!member.has_workers, "a process is in one round at a time");
    const bool is_first = list.entries == nullptr;
    ++list.starts;
    if (is_first) list.entries = agreed.list->entries;
    const std::size_t rank = agreed.own.front();
    check_place(member, list, *agreed.list->entries, rank);
    if (member.whose != owner::us || !broken_.empty()) return;
    if (is_first) check_list(list);
    if (!job_.in_rounds) return;
    if (member.running != nullptr) check_rank_is_kept(member, rank);
    if (job_.joins) check_turnover(member, list, *agreed.list, rank);
    check_no_overlap(list);
    if (is_first) check_not_finished(list);
  }

  void finished(const process& member) {
    work_has_changed();
    ++member.running->finished;
    member.running->finished_at = time_.now();
  }

  void told(const process& member, const std::vector<protocol::round_id>& rounds, job_end how) {
    const auto bears_it_out = [&](const protocol::round_id& id) {
      const round& list = *find(id);
      if (how == job_end::succeeded) return list.has_succeeded() || is_recorded_;
      return list.failed && list.restarts == job_.max_restarts;
    };
    require(member.whose != owner::us || std::any_of(rounds.begin(), rounds.end(), bears_it_out),
            "a job succeeds when all workers have, and fails when no restart is left");
  }

  void success_is_recorded(const process& by) {
    if (by.whose != owner::us) return;
    const auto has_succeeded = [](const round& each) { return each.has_succeeded(); };
    require(std::any_of(rounds_.begin(), rounds_.end(), has_succeeded),
            "a lease records only a success");
    if (!std::exchange(is_recorded_, true)) recorded_at_round_ = rounds_.size();
  }

  void gathered(const process& member, const std::string& parts) {
    std::string in_rank_order;
    for (const process* each : member.running->members) in_rank_order += part_of(*each);
    require(parts == in_rank_order, "a gather has every part, in rank order");
  }

  /// Where links are narrow, all parts together take longer than a heartbeat timeout. A round
  /// with deadlines would not outlast that.
  std::string part_of(const process& member) const {
    const bool is_long = job_.has(hazard::narrow_links) && !job_.joins;
    return std::to_string(member.id) + std::string(is_long ? 4000 : 0, '.');
  }

  /// The list that all of its members are running now, if there is one.
  const round* running_round() {
    if (std::exchange(work_has_changed_, false)) running_ = find_running_round();
    return running_;
  }

  /// Whether newcomers have started the job afresh beside a round that they could not know of.
  bool has_run_twice() const { return has_run_twice_; }

  void work_has_changed() { work_has_changed_ = true; }

  /// The source has listed other hosts than at first, so two majorities need not share one.
  void listing_changed() { listing_changed_ = true; }

  /// While some of them are not listed, a host then runs more processes than it has tasks.
  void tasks_share_hosts() { tasks_share_hosts_ = true; }

  /// It fails, or is out of date.
  void source_is_unsound() { source_is_sound_ = false; }

 private:
  // How long the design waits for a silent host that may have finished, less the time that the host
  // may have run on.
  static constexpr seconds wait_for_the_finished{25};

  static bool is_working(const process& each) { return each.has_workers && !each.stopping; }

  static bool has_ended(const process* each) { return !each->is_alive(); }

  const round* find_running_round() {
    const round* whole = nullptr;
    for (const process& each : all_) {
      if (each.whose != owner::us || !is_working(each) || each.running->members[0] != &each) {
        continue;
      }
      const auto runs_it = [&](const process* p) {
        return is_working(*p) && p->running == each.running;
      };
      const auto& members = each.running->members;
      if (!std::all_of(members.begin(), members.end(), runs_it)) continue;
      require(whole == nullptr || are_strangers(*whole, *each.running),
              "no second job runs beside the first");
      has_run_twice_ = has_run_twice_ || whole != nullptr;
      whole = each.running;
    }
    return whole;
  }

  void check_place(const process& member, round& list, const protocol::entry_list& seen,
                   std::size_t rank) {
    const auto& items = list.entries->items;
    require(
        seen.items.size() == list.members.size() &&
            (&seen == list.entries.get() ||
             std::equal(items.begin(), items.end(), seen.items.begin(), protocol::is_same_line)),
        "all members of a round have the same list");
    if (!broken_.empty()) return;
    require(items[rank].address.rfind(member.home->address + ":", 0) == 0,
            "a process starts as a task of its own host");
    if (list.members[rank] == &member) return;
    require((job_.execs && list.commit_order != 0) || member.whose != owner::us,
            "a process starts with the rank that it was given");
    const process& before = *list.members[rank];
    require(before.whose == member.whose, "all in a list run one command");
    require(!before.has_workers || before.running != &list || before.rank != rank,
            "a rank has one live worker");
    list.members[rank] = &member;
  }

  void check_list(const round& list) {
    const auto& members = list.members;
    const std::set<const process*> distinct{members.begin(), members.end()};
    require(distinct.size() == members.size(), "no process has two ranks");
    for (const process* each : members) {
      require(each->whose == owner::us, "all in a list run one command");
      require(list.accepted.count(each) != 0, "all in a list have accepted that very list");
    }
    require(members.size() >= job_.fewest && members.size() <= job_.size,
            "a list meets the quorum");
    const auto has_failed = [](const round& each) { return each.failed; };
    require(list.restarts <= job_.max_restarts &&
                list.restarts <= std::count_if(rounds_.begin(), rounds_.end(), has_failed),
            "only a worker's failure counts as a restart");
    const auto by_address = [](const protocol::entry& a, const protocol::entry& b) {
      return a.address < b.address;
    };
    const auto& items = list.entries->items;
    require((job_.in_rounds && list.commit_order > 1) ||
                std::is_sorted(items.begin(), items.end(), by_address),
            "first ranks are those of the listing");
    require(!job_.leased || list.number > std::exchange(highest_started_, list.number),
            "with a lease, the round only rises");
  }

  void check_rank_is_kept(const process& member, std::size_t rank) {
    const round& last = *member.running;
    const std::size_t before = member.rank;
    const auto takes_its_rank = [&](const round& other) {
      if (other.commit_order == 0 || &other == &last) return false;
      // Newcomers that start while others are cut off count their rounds and ranks afresh.
      if (other.commit_order < last.commit_order) return other.number >= last.number;
      // A task that has missed a round's start is new in the next.
      return other.members.size() <= before || !other.has(member) || job_.joins;
    };
    require(rank == before || std::any_of(rounds_.begin(), rounds_.end(), takes_its_rank),
            "a survivor keeps the rank that it had in the last round that ran");
  }

  void check_turnover(const process& member, round& list, const protocol::proposal& told,
                      std::size_t rank) {
    const auto has = [](const protocol::positions& ranks, std::size_t one) {
      return std::count(ranks.begin(), ranks.end(), one) != 0;
    };
    if (!told.changes) {
      return require(!member.running || member.running->starts < member.running->members.size(),
                     "a round that all have started is not forgotten");
    }
    const protocol::positions& lost = told.changes->lost;
    const protocol::positions& added = told.changes->added;
    if (has(added, rank)) return;
    if (list.follows == nullptr) list.follows = member.running;
    const round* last = list.follows;
    require(last != nullptr && last == member.running, "all who are not new have one last round");
    if (!broken_.empty()) return;
    for (std::size_t i = 0; i < last->members.size(); ++i) {
      const auto now_at = std::find(list.members.begin(), list.members.end(), last->members[i]);
      const bool stays = now_at != list.members.end() &&
                         !has(added, static_cast<std::size_t>(now_at - list.members.begin()));
      require(stays != has(lost, i), "the lost ranks are those whose members have gone");
    }
  }

  // Without a lease, only a process that has accepted one list can tell of it. Two majorities share
  // such a process, unless it has ended or the listing has changed.
  bool are_strangers(const round& one, const round& other) const {
    // A spare's going does not end a round. Its leader must learn of newcomers from the source.
    const auto is_in_both = [&](const process* each) {
      const bool is_needed = one.has(*each) && one.finished == 0;
      return other.accepted.count(each) != 0 &&
             (is_needed || !listing_changed_ || source_is_sound_);
    };
    const auto& some = one.accepted;
    // The spares of a meeting that is held once do not stay.
    if (!job_.in_rounds && some.size() > one.members.size()) return true;
    if (tasks_share_hosts_ && std::max(one.listed, other.listed) < job_.size + job_.spares)
      return true;
    if (job_.leased || std::any_of(some.begin(), some.end(), is_in_both)) return false;
    return listing_changed_ || std::any_of(some.begin(), some.end(), has_ended) ||
           std::any_of(other.accepted.begin(), other.accepted.end(), has_ended);
  }

  void check_no_overlap(const round& list) {
    for (const process& other : all_) {
      if (other.whose != owner::us || !other.has_workers || other.running == &list) continue;
      // Nobody can stop a program, but it must be able to see that its round has ended.
      if (job_.joins && other.stopping) continue;
      require(are_strangers(*other.running, list), "a rank has one live worker");
    }
  }

  void check_not_finished(const round& list) {
    // A round that was proposed before the record was made could not know of it.
    const auto is_it = [&list](const round& each) { return &each == &list; };
    const auto later = rounds_.begin() + static_cast<std::ptrdiff_t>(recorded_at_round_);
    require(!is_recorded_ || std::none_of(later, rounds_.end(), is_it),
            "a lease records the job's success");
    for (const round& last : rounds_) {
      // Once a round has followed it, the job is running again, and that has been judged.
      const auto has_followed = [&](const round& each) {
        return each.commit_order > last.commit_order && each.commit_order < list.commit_order;
      };
      if (!last.has_succeeded() || std::any_of(rounds_.begin(), rounds_.end(), has_followed))
        continue;
      const auto& members = last.members;
      const auto is_here = [&list](const process* each) { return list.accepted.count(each) != 0; };
      // A host that ends or stays silent may take the news of its success with it.
      const auto died_untold = [](const process* each) { return has_ended(each) && !each->told; };
      // Tasks do not wait to hear whether a missing one has finished too.
      if (job_.joins && !std::all_of(members.begin(), members.end(), is_here)) continue;
      require(std::none_of(members.begin(), members.end(), is_here) ||
                  std::any_of(members.begin(), members.end(), died_untold) ||
                  time_.now() > last.finished_at + wait_for_the_finished,
              "a job that has succeeded does not run again");
    }
  }

  const settings& job_;
  const timeline& time_;
  const std::deque<process>& all_;
  std::deque<round> rounds_;
  std::size_t commits_ = 0;
  std::uint64_t highest_started_ = 0;
  bool listing_changed_ = false;
  bool tasks_share_hosts_ = false;
  bool source_is_sound_ = true;
  bool has_run_twice_ = false;
  bool is_recorded_ = false;
  std::size_t recorded_at_round_ = 0;  // How many had been proposed by then.
  bool work_has_changed_ = false;
  const round* running_ = nullptr;
  std::string broken_;
};

}  // namespace simulation
