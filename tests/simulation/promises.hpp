#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "process.hpp"

namespace simulation {

/// Watches what processes do, and notes the first promise that is broken. It trusts nothing in the
/// protocol's own state.
class promises {
 public:
  promises(const protocol::rules& own, const std::deque<process>& all) : rules_{own}, all_{all} {}

  const std::string& broken() const { return broken_; }

  void require(bool holds, const char* promise) {
    if (!holds && broken_.empty()) broken_ = promise;
  }

  void proposed(const agreed_list& list) {
    if (records_.try_emplace(list.get(), record{proposals_.size()}).second)
      proposals_.push_back(list);
  }

  void accepted(const process& member) {
    records_[member.offered.get()].accepted.insert(member.self);
    std::uint64_t& highest = highest_accepted_[member.self];
    require(member.offered->round > highest, "a process accepts one list a round, in rising order");
    highest = member.offered->round;
  }

  void starting(const process& member, const agreed_list& list) {
    require(!member.has_workers, "a process is in one round at a time");
    const protocol::seat* own = protocol::seat_of(*list, member.self);
    require(own != nullptr && own->listed.address.rfind(member.home->address + ":", 0) == 0,
            "a process starts as a task of its own host");
    if (records_[list.get()].started++ == 0) check_list(list);
    if (!rules_.in_rounds) return;
    if (own != nullptr && member.running) check_rank_is_kept(member, *list);
    check_no_overlap(list);
  }

  void finished(const process& member) { ++records_[member.running.get()].finished; }
  void failed(const process& member) { records_[member.running.get()].failed = true; }

  void told(const protocol::verdict& ended) {
    const auto bears_it_out = [&](const agreed_list& list) {
      const record& known = records_[list.get()];
      if (!(list->id() == ended.round)) return false;
      if (!ended.failure) return known.finished == list->seats.size();
      return known.failed && list->restarts == rules_.rounds.max_restarts;
    };
    require(std::any_of(proposals_.begin(), proposals_.end(), bears_it_out),
            "a job succeeds when all workers have, and fails when no restart is left");
  }

  void gathered(const process& member, const protocol::gathered& all) {
    std::string in_rank_order;
    for (const protocol::seat& each : member.running->seats) in_rank_order += part_of(each.holder);
    require(all.parts.bytes == in_rank_order, "a gather has every part, in rank order");
  }

  static std::string part_of(protocol::incarnation who) { return std::to_string(who); }

  /// The size of the list that all of its members are running now; 0 if there is none.
  std::size_t running_size() {
    std::map<const protocol::proposal*, std::size_t> runners;
    for (const process& each : all_) {
      if (each.has_workers && !each.stopping) ++runners[each.running.get()];
    }
    std::size_t size = 0;
    for (const auto& [list, count] : runners) {
      if (count != list->seats.size()) continue;
      require(size == 0, "no second job runs beside the first");
      size = count;
    }
    return size;
  }

 private:
  struct record {
    std::size_t serial = 0;
    std::set<protocol::incarnation> accepted{};
    std::size_t started = 0;
    std::size_t finished = 0;
    bool failed = false;
  };

  void check_list(const agreed_list& list) {
    const auto& seats = list->seats;
    std::set<protocol::incarnation> holders;
    for (const protocol::seat& each : seats) holders.insert(each.holder);
    require(holders.size() == seats.size(), "no process has two ranks");
    require(holders == records_[list.get()].accepted, "all in a list have accepted that very list");
    const protocol::bound& wanted = list->facts.bounds.at(0);
    require(seats.size() >= wanted.min && seats.size() <= wanted.max, "a list meets the quorum");
    require(list->restarts <= rules_.rounds.max_restarts && list->restarts <= count_failed(),
            "only a worker's failure counts as a restart");

    const auto by_address = [](const protocol::seat& a, const protocol::seat& b) {
      return a.listed.address < b.listed.address;
    };
    require((rules_.in_rounds && any_started_) ||
                std::is_sorted(seats.begin(), seats.end(), by_address),
            "first ranks are those of the listing");
    any_started_ = true;
    if (!rules_.rounds.leased) return;
    require(list->round > highest_started_, "with a lease, the round only rises");
    highest_started_ = list->round;
  }

  std::size_t count_failed() const {
    const auto has_failed = [](const auto& entry) { return entry.second.failed; };
    return static_cast<std::size_t>(std::count_if(records_.begin(), records_.end(), has_failed));
  }

  static std::size_t rank_in(const protocol::proposal& list, const process& member) {
    const protocol::seat* own = protocol::seat_of(list, member.self);
    return own != nullptr ? static_cast<std::size_t>(own - list.seats.data()) : list.seats.size();
  }

  void check_rank_is_kept(const process& member, const protocol::proposal& list) {
    const std::size_t before = rank_in(*member.running, member);
    const auto takes_its_seat_away = [&](const agreed_list& other) {
      if (other == member.running) return false;
      // Newcomers that start while others are cut off count their rounds and ranks afresh.
      const bool is_later = records_[other.get()].serial > records_[member.running.get()].serial;
      if (!is_later) return other->round >= member.running->round;
      return other->seats.size() <= before || protocol::seat_of(*other, member.self) == nullptr;
    };
    require(rank_in(list, member) == before ||
                std::any_of(proposals_.begin(), proposals_.end(), takes_its_seat_away),
            "a survivor keeps its rank, unless the job shrinks below it or goes on without it");
  }

  // Without a lease, only a survivor can know of the round before.
  void check_no_overlap(const agreed_list& list) {
    for (const process& other : all_) {
      if (!other.has_workers || other.running == list) continue;
      const auto survives = [&](const protocol::seat& each) {
        return protocol::seat_of(*other.running, each.holder) != nullptr;
      };
      require(
          !rules_.rounds.leased && std::none_of(list->seats.begin(), list->seats.end(), survives),
          "a round starts only when the last has stopped everywhere");
    }
  }

  const protocol::rules& rules_;
  const std::deque<process>& all_;
  std::vector<agreed_list> proposals_;
  std::map<const protocol::proposal*, record> records_;
  std::map<protocol::incarnation, std::uint64_t> highest_accepted_;
  bool any_started_ = false;
  std::uint64_t highest_started_ = 0;
  std::string broken_;
};

}  // namespace simulation
