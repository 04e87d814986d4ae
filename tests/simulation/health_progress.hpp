#pragma once

#include <algorithm>
#include <cstddef>

#include "doctors.hpp"
#include "stepper.hpp"
#include "users.hpp"

namespace simulation {

/// What must come of a survey, of failed checks and of blame, while nothing else goes wrong.
class health_progress {
 public:
  health_progress(world& all, fleet& ours, doctors& care, users& people, stepper& steps)
      : world_{all}, fleet_{ours}, doctors_{care}, users_{people}, steps_{steps} {}

  /// No host is set aside afterwards.
  void require() {
    if (!require_survey()) return;
    const bool may_fail_twice = running()->restarts + 2 <= job_.max_restarts;
    may_fail_twice&& time_.one_in(2) ? require_blame() : require_checks();
  }

 private:
  static constexpr seconds slack{2};
  static constexpr seconds lasting_blame{60};

  const round* running() { return checks_.running_round(); }
  bool all_kept() const { return checks_.broken().empty(); }
  duration restart_time() const { return job_.grace + job_.settle + slack; }

  bool require_survey() {
    const std::size_t members = running()->members.size();
    const std::size_t silent = time_.below(2);
    if (silent != 0) doctors_.mute = &world_.any_member_of(*running());
    const asked_survey& asked = doctors_.ask(*fleet_.any_post().holder, seconds{1});
    const auto is_whole = [&] {
      return asked.result && asked.result->answers.size() == members - silent &&
             asked.result->silent.count == silent;
    };
    return steps_.require_within(milliseconds{silent != 0 ? 1500 : 500}, is_whole,
                                 "a survey ends when all have answered, or its time is up");
  }

  void require_checks() {
    const round* last = running();
    std::size_t passing = 0;
    for (const post& each : fleet_.posts) {
      if (!time_.one_in(3)) {
        ++passing;
        continue;
      }
      doctors_.faulty.insert(each.home);
      if (!job_.checks_hosts || time_.one_in(2)) doctors_.recheck(*each.holder);
    }
    steps_.pass(time_.up_to(seconds{1}) + (job_.checks_hosts ? duration{} : 2 * doctors::quickly));
    users_.ask(*fleet_.any_post().holder, protocol::request_kind::restart);
    if (passing < job_.fewest) {
      steps_.pass(restart_time());
    } else if (require_round_after(last, std::min(passing, job_.size), restart_time(),
                                   "a job runs whenever enough hosts pass their checks")) {
      require_peace();
    }
    doctors_.faulty.clear();
    steps_.pass(slack);
  }

  // A host that is set aside, or has yet to be checked, gives a job no reason to stir.
  void require_peace() {
    const round* steady = running();
    steps_.pass(seconds{1});
    for (const process* each : fleet_.holders()) {
      if (doctors_.faulty.count(each->home) != 0) require_known_as_aside(*each);
    }
    const std::size_t listings = steady->leader->listings_made;
    steps_.pass(seconds{15});
    // A stranger's calls are a reason to read it.
    checks_.require(steady->leader->listings_made == listings || job_.has(hazard::stranger),
                    "a job leaves its source alone while hosts are set aside");
    if (job_.checks_hosts && job_.states_size) {
      doctors_.longest_check = seconds{4};
      fleet_.add_spare();
      doctors_.faulty.insert(fleet_.posts.back().home);
      steps_.pass(seconds{8});
      doctors_.longest_check = doctors::quickly;
      steps_.pass(seconds{4});
    }
    checks_.require(running() == steady, keeps_peace);
  }

  void require_blame() {
    const round* last = running();
    process& suspect = world_.any_member_of(*last);
    const std::size_t others = fleet_.posts.size() - 1;
    const duration expires_at = time_.now() + lasting_blame;
    doctors_.will_blame(suspect, lasting_blame);
    world_.end_workers(world_.any_member_of(*last), job_end::failed);
    if (!require_round_after(last, std::clamp(others, job_.fewest, job_.size), restart_time(),
                             "a job goes on without a blamed host, or with it if it must")) {
      return;
    }
    checks_.require(running()->has(suspect) == (others < job_.fewest), no_rank);
    steps_.pass(seconds{1});
    if (others >= job_.fewest) require_known_as_aside(suspect);
    if (others > job_.fewest && time_.one_in(2)) require_blame_to_outlive_leader(suspect);
    if (!all_kept()) return;
    if (time_.one_in(2)) {
      last = running();
      doctors_.will_clear_blame();
      world_.end_workers(world_.any_member_of(*last), job_end::failed);
      require_round_after(last, job_.size, restart_time(), comes_back);
    } else {
      steps_.pass(expires_at + job_.grace + slack - time_.now());
      require_round_after(nullptr, job_.size, restart_time(), comes_back);
    }
    steps_.pass(seconds{1});
    checks_.require(part_of(suspect) != protocol::host_part::set_aside, comes_back);
  }

  void require_blame_to_outlive_leader(const process& suspect) {
    const round* last = running();
    if (last->leader == &suspect) return;
    world_.kill(world_.processes[last->leader->number]);
    fleet_.fill_all();
    const auto runs_again = [&] { return running() != nullptr && running() != last; };
    if (!steps_.require_within(seconds{25}, runs_again, "a job outlives its leader")) return;
    checks_.require(!running()->has(suspect), no_rank);
    // The replacement may make it grow.
    steps_.pass(seconds{3} + restart_time());
    require_round_after(nullptr, std::min(fleet_.posts.size() - 1, job_.size), restart_time(),
                        "a job outlives its leader");
  }

  // A spare that has come late hears of it only in the next round.
  void require_known_as_aside(const process& aside) {
    if (running() == nullptr) return checks_.require(false, keeps_peace);
    const auto& members = running()->members;
    const auto knows = [&](const process& each) { return doctors_.has_heard_of(each, aside); };
    checks_.require(
        all_of(members, knows) && knows(aside) && part_of(aside) == protocol::host_part::set_aside,
        "the members, and a status, know of a host that is set aside");
  }

  bool require_round_after(const round* last, std::size_t size, duration limit,
                           const char* promise) {
    const auto runs = [&] {
      return running() != nullptr && running() != last && running()->members.size() == size;
    };
    return steps_.require_within(limit, runs, promise);
  }

  protocol::host_part part_of(const process& agent) {
    const user_request& asked =
        users_.ask(*fleet_.any_post().holder, protocol::request_kind::status);
    steps_.pass(milliseconds{200});
    if (!asked.reply || !asked.reply->view) return protocol::host_part::missing;
    for (const protocol::host_view& each : asked.reply->view->hosts) {
      if (each.address == agent.home->address) return each.part;
    }
    return protocol::host_part::missing;
  }

  static constexpr const char* keeps_peace = "a host that is set aside ends no round";
  static constexpr const char* no_rank = "a blamed host has no rank if a spare could take it";
  static constexpr const char* comes_back = "a host comes back when its blame ends";

  world& world_;
  fleet& fleet_;
  doctors& doctors_;
  users& users_;
  stepper& steps_;
  timeline& time_ = world_.time;
  promises& checks_ = world_.checks;
  const settings& job_ = world_.job;
};

}  // namespace simulation
