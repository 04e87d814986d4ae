#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "stepper.hpp"
#include "users.hpp"

namespace simulation {

/// What must come of one request or notice, while a round runs and nothing else goes wrong.
class request_progress {
 public:
  request_progress(world& all, fleet& ours, users& people, stepper& steps)
      : world_{all}, fleet_{ours}, users_{people}, steps_{steps} {}

  /// Returns whether the job goes on.
  bool require() {
    require_status();
    const std::size_t what = time_.below(4);
    if (what == 0) require_restart();
    if (what == 1) require_drain();
    if (what == 2) require_hand_over();
    if (what == 3) require_stop();
    const auto had_its_grace = [](const process& each) { return !each.was_reaped; };
    checks_.require(all_of(last_.members, had_its_grace), "a planned end has its full grace");
    return what != 3;
  }

 private:
  using kind = protocol::request_kind;
  static constexpr seconds slack{2};

  process& any_agent() { return *fleet_.any_post().holder; }

  bool is_done_within(duration limit, const user_request& asked, const char* promise) {
    const auto is_done = [&asked] {
      return asked.reply && asked.reply->outcome == protocol::request_outcome::done;
    };
    return steps_.require_within(limit, is_done, promise);
  }

  void require_status() {
    const user_request& asked = users_.ask(any_agent(), kind::status);
    if (!is_done_within(seconds{1}, asked, "a status comes within a second")) return;
    const protocol::job_view& view = asked.reply->view.value();
    const auto is_shown_truly = [&](const process* agent) {
      const auto is_it = [agent](const auto& each) { return each.address == agent->home->address; };
      const auto shown = std::find_if(view.hosts.begin(), view.hosts.end(), is_it);
      if (shown == view.hosts.end() || shown->is_leader != (agent == last_.leader)) return false;
      if (!last_.has(*agent)) return shown->part == protocol::host_part::spare;
      return shown->part == protocol::host_part::member && shown->ranks.at(0).first == agent->rank;
    };
    const std::vector<const process*> all = fleet_.holders();
    checks_.require(
        view.round == last_.number && std::all_of(all.begin(), all.end(), is_shown_truly),
        "a status has each host's part and ranks");
  }

  void require_restart() {
    const user_request& asked = users_.ask(any_agent(), kind::restart);
    if (!is_done_within(job_.grace + slack, asked, "a restart is done once the workers stop"))
      return;
    steps_.pass(milliseconds{100});
    const round* next = checks_.running_round();
    checks_.require(
        next != nullptr && next->members == last_.members && next->restarts == last_.restarts,
        "a restart that was asked for changes no rank, and does not count");
  }

  void require_drain() {
    process& asker = any_agent();
    const process& target = any_agent();
    if (&asker == &target) return;
    const user_request& asked = users_.ask(asker, kind::drain, &target);
    // If the leader's farewell reaches nobody, its deadline is waited for.
    const duration limit = job_.grace + protocol::timing::longest_run_on(world_.config) + slack;
    if (!is_done_within(limit, asked, "a drain is done once the workers stop")) return;
    checks_.require(target.released == protocol::leave_reason::drained && !target.has_workers,
                    "a drained host has no workers");
    steps_.pass(job_.grace + slack);
  }

  void require_hand_over() {
    process& doomed = world_.any_member_of(last_);
    const std::size_t hosts = fleet_.posts.size();
    const bool has_spare = hosts > job_.size && (job_.leased || 2 * (hosts - 1) > hosts);
    const duration needed = protocol::timing::time_to_leave(world_.config);
    users_.give_notice(doomed, needed + seconds{10});
    steps_.pass(has_spare ? seconds{1} : seconds{9});
    checks_.require(doomed.leaving == has_spare,
                    "a host with notice hands over at once if a spare can take its place");
    steps_.require_within(
        needed, [&doomed] { return !doomed.is_alive(); },
        "a host with notice has gone before its machine's end");
    steps_.pass(job_.grace);
  }

  void require_stop() {
    const std::vector<const process*> all = fleet_.holders();
    const std::size_t starts = world_.starts;
    const user_request& asked = users_.ask(any_agent(), kind::stop);
    if (!is_done_within(job_.grace + slack, asked, "a stop is done once the workers stop")) return;
    const auto is_idle = [](const process& each) { return !each.has_workers; };
    checks_.require(all_of(all, is_idle), "a stop is confirmed only when no worker is left");
    const auto has_gone = [](const process& each) {
      return !each.is_alive() && each.released == protocol::leave_reason::job_stopped;
    };
    steps_.require_within(
        slack, [&] { return all_of(all, has_gone); }, "a stop ends every agent");
    checks_.require(world_.starts == starts, "a job that is stopped starts nowhere again");
  }

  world& world_;
  fleet& fleet_;
  users& users_;
  stepper& steps_;
  timeline& time_ = world_.time;
  promises& checks_ = world_.checks;
  const settings& job_ = world_.job;
  const round& last_ = *checks_.running_round();
};

}  // namespace simulation
