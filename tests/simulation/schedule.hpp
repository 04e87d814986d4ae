#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "storm.hpp"

namespace simulation {

/// What came of one schedule.
struct outcome {
  std::string broken;  ///< The promise; empty if all were kept.
  std::size_t steps = 0;
  std::size_t starts = 0;
  std::size_t messages = 0;
};

/// One cluster, one stormy stretch of time, the calm after it and the job's end, all made from a
/// seed. The promises that something will happen are checked here.
class schedule {
 public:
  explicit schedule(std::uint64_t seed, hazards allowed = all_hazards,
                    sabotage undone = sabotage::none, bool traces = false)
      : time_{seed}, world_{time_, choose_settings(time_, allowed, undone)} {
    world_.traces = traces;
  }

  outcome run() {
    const duration length = seconds{2} + time_.up_to(seconds{40});
    storm_.begin(length);
    pass(length);
    storm_.end();
    if (job_.in_rounds) {
      require_round();
    } else {
      require_meeting();
    }
    return {checks_.broken(), steps_, world_.starts, world_.net.messages};
  }

 private:
  static constexpr seconds patience{120};

  template <class Test>
  bool any_of_ours(Test test) const {
    const auto passes = [&](const process& each) { return each.whose == owner::us && test(each); };
    return std::any_of(world_.processes.begin(), world_.processes.end(), passes);
  }

  template <class Test>
  static bool all_of(const std::vector<const process*>& some, Test test) {
    return std::all_of(some.begin(), some.end(), [&](const process* each) { return test(*each); });
  }

  std::vector<const process*> holders() const {
    std::vector<const process*> all;
    for (const post& each : fleet_.posts) all.push_back(each.holder);
    return all;
  }

  void fill_all() {
    for (post& each : fleet_.posts) fleet_.fill(each);
  }

  std::size_t running_size() const { return running_ != nullptr ? running_->members.size() : 0; }

  // A meeting that is held once.

  void require_meeting() {
    // A job that has started keeps others from starting, so it is ended and sent in again.
    pass(seconds{1});
    if (any_of_ours([](const process& each) { return each.running != nullptr; })) {
      for (process& each : world_.processes) {
        if (each.offered != nullptr) world_.kill(each);
      }
    }
    fill_all();
    const bool met = pass_until(patience, [&] { return running_ || has_started_with_the_dead(); });
    if (checks_.broken().empty() && has_started_with_the_dead()) return require_meeting();
    checks_.require(met, "the members meet once the faults have ended");
    if (running_ == nullptr) return;
    const auto members = running_->members;
    const auto has_gathered = [](const process& each) { return each.has_gathered; };
    checks_.require(pass_until(patience, [&] { return all_of(members, has_gathered); }),
                    "a collective ends, however narrow the links");
  }

  // A member that accepted and then died in the storm can still be in a job that starts after it.
  // A meeting that is held once cannot mend that, so the job has to be sent in again.
  bool has_started_with_the_dead() const {
    const auto is_alive = [](const process& each) { return each.is_alive(); };
    return any_of_ours([&](const process& each) {
      return each.has_workers && !all_of(each.running->members, is_alive);
    });
  }

  // A job in rounds.

  void require_round() {
    // Those that are leaving or finishing need their time first.
    pass(job_.grace + seconds{1});
    if (world_.has_result) return;
    fill_all();
    if (is_finishing()) return;
    const std::size_t wanted = storm_.has_left_a_bad_link() ? job_.fewest : job_.size;
    const auto runs_on = [&] {
      if (running_ != steady_) steady_since_ = time_.now();
      steady_ = running_;
      return running_size() >= wanted && time_.now() > steady_since_ + 3 * job_.heartbeat_timeout;
    };
    checks_.require(pass_until(patience, [&] { return world_.has_result || runs_on(); }),
                    "a round starts and runs on once the faults have ended");
    if (!world_.has_result && checks_.broken().empty()) require_end();
  }

  // Whether a host has finished, and still waits for the others or has left them running.
  bool is_finishing() const {
    return any_of_ours([this](const process& each) {
      const auto runs_it = [&](const process& p) {
        return p.has_workers && p.running == each.running;
      };
      const bool has_finished = each.running && !each.has_workers && !each.stopping;
      return has_finished && (each.is_alive() || (each.leaving && any_of_ours(runs_it)));
    });
  }

  void require_end() {
    const round& last = *running_;
    if (job_.has(hazard::second_agents)) require_second_agents_to_fail();
    if (job_.has(hazard::loss_after_failure) && last.restarts == job_.max_restarts) {
      return require_failure(last);
    }
    storm_.finish_all();
    if (job_.has(hazard::cut_at_the_end)) {
      pass(time_.up_to(seconds{1}));
      storm_.cut_off(*fleet_.any_post().holder, time_.up_to(seconds{12}));
      pass(seconds{1});
      if (!last.has_succeeded()) return;  // The cut has stopped some workers.
    }
    const auto has_succeeded = [](const process& each) {
      return !each.is_alive() && each.told == job_end::succeeded;
    };
    const bool all_hear = !job_.has(hazard::cut_at_the_end) && !storm_.has_left_a_bad_link();
    const auto told = all_hear ? holders() : last.members;
    checks_.require(
        pass_until(all_hear ? seconds{4} : patience, [&] { return all_of(told, has_succeeded); }),
        "every host learns that the job has succeeded");
    if (job_.has(hazard::latecomers) && job_.leased) require_latecomers_to_fail();
  }

  void require_second_agents_to_fail() {
    std::vector<const process*> agents;
    for (const process* each : running_->members) agents.push_back(&world_.start(*each->home));
    const auto has_failed = [](const process& each) { return !each.is_alive() && !each.running; };
    checks_.require(pass_until(seconds{15}, [&] { return all_of(agents, has_failed); }),
                    "a second agent of a running job fails");
  }

  void require_failure(const round& last) {
    process& failing = world_.processes[last.members[time_.below(last.members.size())]->number];
    process& lost = world_.processes[last.members[time_.below(last.members.size())]->number];
    world_.end_workers(failing, job_end::failed);
    pass(milliseconds{300});
    lost.home->up = false;
    world_.kill(lost);
    const auto knows = [&](const process& each) {
      return &each == &lost || each.told == job_end::failed;
    };
    checks_.require(
        pass_until(job_.grace + seconds{1}, [&] { return all_of(last.members, knows); }),
        "the last failure ends the job, though a host is lost while it stops");
  }

  void require_latecomers_to_fail() {
    for (post& each : fleet_.posts) world_.kill(*each.holder);
    fill_all();
    const auto has_ended = [](const process& each) { return !each.is_alive(); };
    const auto all = holders();
    checks_.require(pass_until(patience, [&] { return all_of(all, has_ended); }),
                    "hosts that come after a leased job has succeeded fail");
  }

  // Time.

  void pass(duration length) {
    pass_until(length, [] { return false; });
  }

  template <class Done>
  bool pass_until(duration longest, Done done) {
    const duration end = time_.now() + longest;
    time_.after(longest, [] {});
    while (checks_.broken().empty() && time_.step(end)) {
      checks_.require(++steps_ < 1'000'000, "the protocol does not spin");
      running_ = checks_.running_round();
      if (done()) return true;
    }
    return false;
  }

  timeline time_;
  world world_;
  const settings& job_ = world_.job;
  promises& checks_ = world_.checks;
  fleet fleet_{world_};
  storm storm_{world_, fleet_};
  const round* running_ = nullptr;
  const round* steady_ = nullptr;
  duration steady_since_{};
  std::size_t steps_ = 0;
};

}  // namespace simulation
