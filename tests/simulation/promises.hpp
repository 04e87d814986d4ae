#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <utility>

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

  round& proposed(round list) { return rounds_.emplace_back(std::move(list)); }

  /// Null if no leader has proposed it.
  round* find(std::uint64_t number, std::uint64_t leader) {
    const auto is_it = [&](const round& r) { return r.number == number && r.leader->id == leader; };
    const auto found = std::find_if(rounds_.rbegin(), rounds_.rend(), is_it);
    return found != rounds_.rend() ? &*found : nullptr;
  }

  void follows(const process& member, const process& leader) {
    require(member.whose != owner::us || leader.whose != owner::stranger,
            "nobody follows a stranger");
  }

  void accepted(process& member, round& list) {
    list.accepted.insert(&member);
    require(list.number > std::exchange(member.highest_accepted, list.number),
            "a process accepts one list a round, in rising order");
  }

  void starting(const process& member, round& list) {
    require(!member.has_workers, "a process is in one round at a time");
    const std::size_t rank = list.rank_of(member);
    require(list.has(member) && list.addresses[rank].rfind(member.home->address + ":", 0) == 0,
            "a process starts as a task of its own host");
    const bool is_first = list.started++ == 0;
    if (member.whose != owner::us) return;
    if (is_first) check_list(list);
    if (!job_.in_rounds) return;
    if (member.running != nullptr) check_rank_is_kept(member, list);
    check_no_overlap(list);
    if (is_first) check_not_finished(list);
  }

  void finished(const process& member) {
    ++member.running->finished;
    member.running->finished_at = time_.now();
  }

  void told(const process& member, const round* last, job_end how) {
    if (member.whose != owner::us) return;
    require(last != nullptr &&
                (how == job_end::succeeded ? last->has_succeeded()
                                           : last->failed && last->restarts == job_.max_restarts),
            "a job succeeds when all workers have, and fails when no restart is left");
  }

  void gathered(const process& member, const std::string& parts) {
    std::string in_rank_order;
    for (const process* each : member.running->members) in_rank_order += part_of(*each);
    require(parts == in_rank_order, "a gather has every part, in rank order");
  }

  /// Where links are narrow, all parts together take longer than a heartbeat timeout.
  std::string part_of(const process& member) const {
    return std::to_string(member.id) + std::string(job_.has(hazard::narrow_links) ? 4000 : 0, '.');
  }

  /// The list that all of its members are running now, if there is one.
  const round* running_round() {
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
      whole = each.running;
    }
    return whole;
  }

  /// The source has listed other hosts than at first, so two majorities need not share one.
  void listing_changed() { listing_changed_ = true; }

 private:
  // How long the design waits for a silent host that may have finished, less the time that the host
  // may have run on.
  static constexpr seconds wait_for_the_finished{25};

  static bool is_working(const process& each) { return each.has_workers && !each.stopping; }

  static bool has_ended(const process* each) { return !each->is_alive(); }

  void check_list(round& list) {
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
    require((job_.in_rounds && started_ != 0) ||
                std::is_sorted(list.addresses.begin(), list.addresses.end()),
            "first ranks are those of the listing");
    list.start_order = ++started_;
    require(!job_.leased || list.number > std::exchange(highest_started_, list.number),
            "with a lease, the round only rises");
  }

  void check_rank_is_kept(const process& member, const round& list) {
    const round& last = *member.running;
    const std::size_t before = last.rank_of(member);
    const auto takes_its_rank = [&](const round& other) {
      if (other.start_order == 0 || &other == &last) return false;
      // Newcomers that start while others are cut off count their rounds and ranks afresh.
      if (other.start_order < last.start_order) return other.number >= last.number;
      return other.members.size() <= before || !other.has(member);
    };
    require(list.rank_of(member) == before ||
                std::any_of(rounds_.begin(), rounds_.end(), takes_its_rank),
            "a survivor keeps the rank that it had in the last round that ran");
  }

  // Without a lease, only a process that has accepted one list can tell of it. Two majorities share
  // such a process, unless it has ended or the listing has changed.
  bool are_strangers(const round& one, const round& other) const {
    const auto is_in_both = [&](const process* each) { return other.accepted.count(each) != 0; };
    const auto& some = one.accepted;
    if (job_.leased || std::any_of(some.begin(), some.end(), is_in_both)) return false;
    return listing_changed_ || std::any_of(some.begin(), some.end(), has_ended) ||
           std::any_of(other.accepted.begin(), other.accepted.end(), has_ended);
  }

  void check_no_overlap(const round& list) {
    for (const process& other : all_) {
      if (other.whose != owner::us || !other.has_workers || other.running == &list) continue;
      require(are_strangers(*other.running, list), "a rank has one live worker");
    }
  }

  void check_not_finished(const round& list) {
    for (const round& last : rounds_) {
      if (last.start_order == 0 || !last.has_succeeded() || are_strangers(last, list)) continue;
      const auto& members = last.members;
      const auto was_told = [](const process* each) { return each->told.has_value(); };
      if (job_.leased && std::any_of(members.begin(), members.end(), was_told)) {
        return require(false, "a lease records the job's success");
      }
      // A host that ends or stays silent may take the news of its success with it.
      const auto died_untold = [](const process* each) { return has_ended(each) && !each->told; };
      require(std::any_of(members.begin(), members.end(), died_untold) ||
                  time_.now() > last.finished_at + wait_for_the_finished,
              "a job that has succeeded does not run again");
    }
  }

  const settings& job_;
  const timeline& time_;
  const std::deque<process>& all_;
  std::deque<round> rounds_;
  std::size_t started_ = 0;
  std::uint64_t highest_started_ = 0;
  bool listing_changed_ = false;
  std::string broken_;
};

}  // namespace simulation
