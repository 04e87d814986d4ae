#pragma once

#include <vector>

#include "fleet.hpp"
#include "stepper.hpp"

namespace simulation {

/// What must come of a meeting that is held once, when the storm is over.
class meeting_progress {
 public:
  meeting_progress(world& all, fleet& ours, stepper& steps)
      : world_{all}, fleet_{ours}, steps_{steps} {}

  void require(bool has_bad_link) {
    const auto has_started = [this] { return running() != nullptr || has_started_with_the_dead(); };
    do {
      send_job_in();
      if (!steps_.require_within(patience, has_started,
                                 "the members meet once the faults have ended")) {
        return;
      }
    } while (has_started_with_the_dead());
    if (world_.job.gathers && !has_bad_link) require_gather();
    if (world_.job.execs && !has_bad_link) require_readmission();
  }

 private:
  const round* running() { return world_.checks.running_round(); }

  // A job that has started keeps others from starting, so it is ended first.
  void send_job_in() {
    steps_.pass(seconds{1});
    if (world_.any_of_ours([](const process& each) { return each.running != nullptr; })) {
      for (process& each : world_.processes) {
        if (each.was_offered_a_list) world_.kill(each);
      }
    }
    fleet_.fill_all();
  }

  // A member that accepted and then died in the storm can still be in a job that starts after it.
  // A meeting that is held once cannot mend that, so the job has to be sent in again.
  bool has_started_with_the_dead() const {
    const auto is_alive = [](const process& each) { return each.is_alive(); };
    return world_.any_of_ours([&](const process& each) {
      return each.has_workers && !all_of(each.running->members, is_alive);
    });
  }

  void require_gather() {
    const std::vector<const process*> members = running()->members;
    const auto has_gathered = [](const process& each) { return each.has_gathered; };
    steps_.require_within(
        patience, [&] { return all_of(members, has_gathered); },
        "a collective ends, however narrow the links");
  }

  void require_readmission() {
    const round* list = running();
    if (list->members.size() == 1) return;
    // A spare that still waits may lead with a listing from before the job.
    for (process& each : world_.processes) {
      if (each.whose == owner::us && !list->has(each)) world_.kill(each);
    }
    steps_.pass(seconds{1});
    process& gone = world_.any_member_of(*list);
    world_.kill(gone);
    if (world_.job.states_size && world_.time.one_in(2)) fleet_.add_spare();
    const process& back = world_.start(*gone.home);
    if (steps_.require_within(
            seconds{30}, [&] { return running() == list; },
            "a restarted member gets its place back")) {
      require_turns(*list, list->members[0] != &back ? *list->members[0] : *list->members[1]);
    }
  }

  // Each leader readmits only its own host's members.
  void require_turns(const round& list, const process& survivor) {
    steps_.pass(seconds{1});
    std::vector<host*> homes;
    for (process& each : world_.processes) {
      if (each.whose != owner::us || &each == &survivor) continue;
      if (list.has(each)) homes.push_back(each.home);
      world_.kill(each);
    }
    for (host* each : homes) world_.start(*each);
    steps_.require_within(
        seconds{10}, [&] { return running() == &list; },
        "members that restart together get their places back, and do not each wait anew");
  }

  world& world_;
  fleet& fleet_;
  stepper& steps_;
};

}  // namespace simulation
