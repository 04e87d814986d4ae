#pragma once

#include <deque>
#include <functional>
#include <utility>

#include "event_loop.hpp"

namespace simulation {

/// The helper processes of all agents. Each goes on while its agent is stalled, and outlives it.
class reapers {
 public:
  /// A member that has joined has no reaper. It reads its own clock, and then calls `has_ended`.
  reapers(environment& around, event_loop& loop, std::function<void(process&)> has_ended)
      : around_{around}, loop_{loop}, has_ended_{std::move(has_ended)} {}

  void set_deadline(process& agent, time_point until) {
    agent.deadline = until;
    if (until == protocol::never || around_.job.undone == sabotage::no_deadlines) return;
    const duration left = roster::detail::time_left(agent.clock(time_.now()), until);
    const duration due = time_.now() + agent.true_length(left);
    if (due >= agent.reaper_wakes_at && agent.reaper_wakes_at > time_.now()) return;
    agent.reaper_wakes_at = due;
    time_.after(due - time_.now(), [this, &agent] {
      if (agent.reaper_wakes_at == time_.now() && agent.has_workers) enforce_deadline(agent);
    });
  }

  /// The agent has ended, and its workers with it.
  void say_farewell(process& agent) {
    if (!agent.farewell || !agent.home->up) return;
    process& reaper = speakers_.emplace_back();
    reaper.whose = agent.whose;
    reaper.home = agent.home;
    const auto said = protocol::outbox::share(agent.farewell->said);
    protocol::link_id link = 0;
    for (const protocol::contact& each : agent.farewell->to) {
      around_.trace(agent, "(its reaper) -> " + each.host + ": farewell");
      around_.net.dial(reaper, link += 2, each);
      around_.net.send(reaper, link, {said});
    }
    time_.after(protocol::timing::farewell_patience,
                [this, &reaper] { around_.net.close_all(reaper); });
  }

 private:
  void enforce_deadline(process& agent) {
    if (agent.clock(time_.now()) < agent.deadline) return set_deadline(agent, agent.deadline);
    if (around_.job.joins) {
      if (agent.stopping) return;
      around_.trace(agent, "has reached its deadline");
      has_ended_(agent);
    } else {
      around_.trace(agent, "has its workers killed at the deadline");
      agent.has_workers = false;
      agent.was_reaped = true;
    }
    around_.checks.work_has_changed();
    loop_.post(agent, [&agent](time_point now) { agent.member->work_expired(now); });
  }

  environment& around_;
  event_loop& loop_;
  std::function<void(process&)> has_ended_;
  timeline& time_ = around_.time;
  std::deque<process> speakers_;
};

}  // namespace simulation
