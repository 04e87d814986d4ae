#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "fleet.hpp"

namespace simulation {

/// What one user has asked of a job, and has been told.
struct user_request {
  process* asker;
  protocol::request_kind kind;
  const process* target;  ///< The agent that the host to drain had at the time.
  const round* running;   ///< At the time.
  std::optional<protocol::control_reply> reply{};
};

/// Those who ask and tell a job of hosts, and the clouds that announce their machines' ends. It
/// checks what must hold of a reply whatever the faults.
class users {
 public:
  users(world& all, fleet& ours) : world_{all}, fleet_{ours} {
    world_.on_reply = [this](process& asker, const protocol::control_reply& given) {
      take(asker, given);
    };
  }

  bool are_there() const { return job_.has(hazard::requests) && job_.has_hosts(); }

  void act_in_storm(duration length) {
    for (std::size_t left = are_there() ? 1 + time_.below(5) : 0; left > 0; --left)
      time_.after(time_.evenly_up_to(length), [this] { act(); });
  }

  /// They lose patience, and the clouds think again.
  void give_up() {
    has_given_up_ = true;
    if (!are_there()) return;
    for (process& each : world_.processes) {
      world_.loop.post(each, [&each, last = asked_.size()](time_point now) {
        for (std::uint64_t ticket = 1; ticket <= last; ++ticket)
          each.member->requests().withdraw(ticket);
        each.member->requests().set_notice("", now, now);
      });
    }
  }

  const user_request& ask(process& asker, protocol::request_kind kind,
                          const process* target = nullptr) {
    asked_.push_back({&asker, kind, target, world_.checks.running_round()});
    const protocol::control_request said{asked_.size(), kind,
                                         target != nullptr ? target->home->address : ""};
    world_.loop.post(asker, [this, &asker, said](time_point now) {
      world_.trace(asker, "is asked:" + details::of(said));
      asker.member->requests().ask(said, now);
    });
    return asked_.back();
  }

  void give_notice(process& agent, duration left) {
    world_.loop.post(agent, [this, &agent, left](time_point now) {
      world_.trace(agent, "has a notice of " + in_seconds(left) + " s");
      agent.member->requests().set_notice("maintenance", now + left, now);
    });
  }

 private:
  void act() {
    using kind = protocol::request_kind;
    process* asker = fleet_.any_post().holder;
    const process* target = fleet_.any_post().holder;
    if (has_given_up_ || asker == nullptr || target == nullptr) return;
    const std::size_t what = time_.below(9);
    if (what < 2) return give_notice(*asker, time_.evenly_up_to(seconds{30}));
    if (what < 4) ask(*asker, kind::status);
    if (what == 4 || what == 5) ask(*asker, kind::restart);
    if (what == 6 || what == 7) ask(*asker, kind::drain, target);
    if (what == 8) ask(*asker, kind::stop);
  }

  void take(process& asker, const protocol::control_reply& given) {
    user_request& asked = asked_.at(given.ticket - 1);
    promises& checks = world_.checks;
    checks.require(asked.asker == &asker, "a reply goes to the host that has asked");
    asked.reply = given;
    if (given.outcome != protocol::request_outcome::done) return;
    if (asked.kind == protocol::request_kind::restart && asked.running != nullptr) {
      checks.require(checks.running_round() != asked.running || !asked.running->has(asker),
                     "a restart is confirmed only when the round has ended");
    }
    if (asked.kind == protocol::request_kind::drain) {
      const auto has_left_it = [&asked](const process& each) {
        return each.home == asked.target->home && each.leaving;
      };
      // A farewell confirms it too.
      checks.require(world_.any_of_ours(has_left_it) || !asked.target->is_alive(),
                     "a drain is confirmed only when the host's agent has left");
    }
  }

  world& world_;
  fleet& fleet_;
  timeline& time_ = world_.time;
  const settings& job_ = world_.job;
  std::deque<user_request> asked_;
  bool has_given_up_ = false;
};

}  // namespace simulation
