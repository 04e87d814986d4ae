#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "health_progress.hpp"
#include "request_progress.hpp"
#include "stepper.hpp"
#include "storm.hpp"

namespace simulation {

/// What must come of a job in rounds when the storm is over: it runs, gets over a lone fault at the
/// promised speed, and ends.
class job_progress {
 public:
  job_progress(world& all, fleet& ours, storm& faults, users& people, doctors& care, stepper& steps)
      : world_{all}, fleet_{ours}, storm_{faults}, users_{people}, doctors_{care}, steps_{steps} {}

  void require() {
    // Those that are leaving or finishing need their time first.
    steps_.pass(job_.grace + seconds{1} + doctors_.calm_down());
    if (world_.has_result) return;
    fleet_.fill_all();
    const auto is_left_running = [](const process& each) {
      return each.has_workers && each.running->finished != 0;
    };
    if (world_.any_of_ours(is_left_running)) storm_.finish_all();
    if (!require_steady_round()) return;
    doctors_.require_nothing_owed();
    if (doctors_.are_there() && storm_.has_left_nothing()) {
      health_progress{world_, fleet_, doctors_, users_, steps_}.require();
      if (!require_steady_round()) return;
    }
    if (job_.joins && storm_.has_left_nothing()) {
      require_gather();
      if (!require_steady_round()) return;
    }
    if (users_.are_there() && storm_.has_left_nothing() && !fleet_.shares_hosts) {
      if (!request_progress{world_, fleet_, users_, steps_}.require()) return;
      if (!require_steady_round()) return;
    }
    if (job_.has(hazard::lone_fault) && storm_.has_left_nothing()) {
      require_recovery();
      if (!require_steady_round()) return;
    }
    if (job_.has(hazard::second_agents) && !job_.joins) require_second_agents_to_fail();
    if (!world_.checks.broken().empty()) return;
    if (job_.has(hazard::loss_after_failure) && running()->restarts == job_.max_restarts) {
      return require_failure();
    }
    if (job_.has(hazard::all_leave) && storm_.has_left_nothing()) return require_full_grace();
    require_success();
  }

 private:
  // For a few messages, a new leader's wait and a listing.
  static constexpr seconds slack{2};

  const round* running() { return world_.checks.running_round(); }

  static bool has_ended(const process& each) { return !each.is_alive(); }
  static bool had_its_grace(const process& each) { return !each.was_reaped; }

  // Returns whether there is one. All spares stand by for it.
  bool require_steady_round() {
    const round* steady = nullptr;
    duration since{};
    const auto runs_on = [&] {
      if (running() != steady) since = time_.now();
      steady = running();
      if (world_.has_result || world_.checks.has_run_twice()) return true;
      fleet_.fill_all();  // One may have left late.
      if (steady == nullptr || time_.now() < since + 2 * job_.heartbeat_timeout) return false;
      if (storm_.has_left_a_bad_link()) return steady->members.size() >= job_.fewest;
      const auto has_accepted = [&](const post& each) {
        return steady->accepted.count(each.holder) != 0;
      };
      return steady->members.size() == job_.size &&
             std::all_of(fleet_.posts.begin(), fleet_.posts.end(), has_accepted);
    };
    return steps_.require_within(patience, runs_on,
                                 "a round starts and runs on once the faults have ended") &&
           !world_.has_result && !world_.checks.has_run_twice();
  }

  void require_gather() {
    const round& last = *running();
    const auto has_gathered = [](const process& each) { return each.has_gathered; };
    steps_.require_within(
        patience, [&] { return all_of(last.members, has_gathered); },
        "each round has its collectives");
  }

  void require_recovery() {
    const round& last = *running();
    process& victim = world_.any_member_of(last);
    const auto runs_again = [&] { return running() != nullptr && running() != &last; };
    const std::size_t fault = time_.below(3);
    if (fault == 0 && last.restarts < job_.max_restarts) return require_restart(victim);
    // A spare that comes late gets no farewell, and may know of rounds that must be waited out.
    if (last.asked_at_first != fleet_.posts.size() || last.asked != last.asked_at_first) return;
    if (job_.joins && fault == 1 && fleet_.posts.size() > 1 && !job_.has(hazard::other_command))
      return require_shrinking(victim);
    world_.longest_stop = {};
    // A farewell is sent to the ports that members had when the round began.
    if (fault == 1 && fleet_.posts.size() > 1 && !job_.has(hazard::other_command)) {
      world_.kill(victim);
      fleet_.fill_all();
      steps_.require_within(slack, runs_again, "a killed agent is replaced at once");
    } else if (job_.spares > 0 && !fleet_.shares_hosts &&
               (fleet_.posts.size() > 2 || job_.leased)) {
      require_spare_to_take_over(victim);
    }
  }

  void require_shrinking(process& victim) {
    const round& last = *running();
    const std::size_t left = fleet_.posts.size() - 1;
    if (time_.one_in(2)) world_.longest_stop = {};
    time_.one_in(2) ? world_.kill(victim) : world_.ask_to_leave(victim);
    if (left < job_.fewest || 2 * left <= fleet_.posts.size()) {
      steps_.pass(milliseconds{20});
      fleet_.fill_all();
    }
    const auto runs_again = [&] { return running() != nullptr && running() != &last; };
    if (!steps_.require_within(world_.longest_stop * 21 / 20 + slack, runs_again,
                               "survivors go on as soon as they are ready, whatever `settle`")) {
      return;
    }
    const auto stays = [&](const process& each) {
      return &each == &victim || running()->has(each);
    };
    world_.checks.require(all_of(last.members, stays), "a member that is busy is waited for");
  }

  void require_spare_to_take_over(process& victim) {
    const round& last = *running();
    duration limit = protocol::timing::promise_span(world_.config) + slack;
    // Under a lease, a host that is enough by itself goes on if it leads.
    if (time_.one_in(2) && !(job_.leased && job_.fewest == 1)) {
      victim.stops_in = seconds{12};
      storm_.cut_off_from_peers(victim, seconds{10});
      if (job_.leased) limit += job_.heartbeat_timeout;
    } else {
      victim.home->up = false;
      world_.kill(victim);
    }
    steps_.require_within(
        limit, [&] { return running() != nullptr && running() != &last; },
        "a spare takes over at a silent host's deadline, whatever the grace");
    victim.stops_in.reset();
    steps_.pass(seconds{10});
  }

  void require_restart(process& failing) {
    const round& last = *running();
    if (job_.states_size && time_.one_in(2)) {
      fleet_.add_spare();
      steps_.pass(time_.evenly_up_to(seconds{3}));
    }
    world_.end_workers(failing, job_end::failed);
    const auto runs_again = [&] { return running() != nullptr && running() != &last; };
    const auto goes_on = [&] { return runs_again() || !all_of(last.members, had_its_grace); };
    steps_.require_within(job_.grace + slack, goes_on, "a job restarts once its workers stop");
    world_.checks.require(runs_again(), "a host that is in touch has its full grace");
    world_.checks.require(runs_again() && running()->members == last.members,
                          "a restart changes no rank, though the listing has changed");
  }

  void require_second_agents_to_fail() {
    std::vector<const process*> agents;
    for (const process* each : running()->members) agents.push_back(&world_.start(*each->home));
    const auto has_failed = [](const process& each) { return has_ended(each) && !each.running; };
    steps_.require_within(
        seconds{15}, [&] { return all_of(agents, has_failed); },
        "a second agent of a running job fails");
  }

  void require_failure() {
    const round& last = *running();
    world_.end_workers(world_.any_member_of(last), job_end::failed);
    steps_.pass(milliseconds{300});
    process& lost = world_.any_member_of(last);
    lost.home->up = false;
    world_.kill(lost);
    const auto knows = [&](const process& each) {
      return &each == &lost || each.told == job_end::failed;
    };
    steps_.require_within(
        seconds{1}, [&] { return all_of(last.members, knows); },
        "the last failure ends the job, though a host is lost while it stops");
  }

  void require_full_grace() {
    const round& last = *running();
    const std::vector<const process*> all = fleet_.holders();
    for (post& each : fleet_.posts) {
      time_.after(time_.up_to(milliseconds{100}),
                  [this, &each] { world_.ask_to_leave(*each.holder); });
    }
    steps_.require_within(
        job_.grace + slack, [&] { return all_of(all, has_ended); },
        "agents that are told to leave do so once their workers stop");
    world_.checks.require(all_of(last.members, had_its_grace),
                          "hosts that leave together have their full grace");
  }

  void require_success() {
    const round& last = *running();
    storm_.finish_all();
    const bool cuts = job_.has(hazard::cut_at_the_end);
    if (cuts) {
      steps_.pass(time_.up_to(seconds{1}));
      storm_.cut_off(*fleet_.any_post().holder, time_.up_to(seconds{12}));
    }
    if (cuts || storm_.has_left_a_bad_link()) {
      steps_.pass(seconds{1});
      if (!last.has_succeeded()) return;  // Some workers were stopped first.
    }
    // Only the leader stays for a host that was cut off, and the bad link may be the one to it.
    if (cuts && storm_.has_left_a_bad_link()) return steps_.pass(seconds{20});
    const bool all_hear = storm_.has_left_nothing();
    const std::vector<const process*> told = all_hear ? fleet_.holders() : last.members;
    const auto has_succeeded = [](const process& each) {
      return has_ended(each) && each.told == job_end::succeeded;
    };
    // The checks have judged whether a round that follows can be excused.
    const std::size_t starts = world_.starts;
    const auto has_ended_well = [&] {
      return world_.starts != starts || all_of(told, has_succeeded);
    };
    steps_.require_within(all_hear && !cuts ? seconds{4} : patience, has_ended_well,
                          "every host learns that the job has succeeded");
    if (job_.has(hazard::latecomers) && job_.leased && all_hear && world_.starts == starts) {
      require_latecomers_to_fail();
    }
  }

  // Only MIN hosts ask the lease. Fewer wait for the rest, as they would before any job.
  void require_latecomers_to_fail() {
    fleet_.fill_all();
    const std::vector<const process*> all = fleet_.holders();
    const auto too_few_are_left = [&] {
      const auto is_alive = [](const process* each) { return each->is_alive(); };
      return static_cast<std::size_t>(std::count_if(all.begin(), all.end(), is_alive)) <
             job_.fewest;
    };
    steps_.require_within(patience, too_few_are_left,
                          "hosts that come after a leased job has succeeded fail");
  }

  world& world_;
  fleet& fleet_;
  storm& storm_;
  users& users_;
  doctors& doctors_;
  stepper& steps_;
  timeline& time_ = world_.time;
  const settings& job_ = world_.job;
};

}  // namespace simulation
