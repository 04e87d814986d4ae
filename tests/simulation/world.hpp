#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <iterator>
#include <memory>
#include <string>
#include <utility>
#include <variant>

#include "engines.hpp"
#include "network.hpp"
#include "promises.hpp"

namespace simulation {

/// Processes on a network, each with the program that `meet` or `run_job` puts around the protocol.
class world {
 public:
  world(timeline& clock, protocol::rules own, std::size_t size, sabotage broken = sabotage::none)
      : time{clock}, rules{std::move(own)}, net{clock, broken}, listings{rules, size} {
    net.woke = [this](process& each) { serve(each); };
    net.delivering = [](process& taker, const protocol::message& said) {
      if (const auto* asked = std::get_if<protocol::propose>(&said)) taker.offered = asked->list;
    };
  }

  timeline& time;
  const protocol::rules rules;
  network net;
  source listings;
  std::deque<process> processes;
  promises checks{rules, processes};

  duration longest_lag{};  ///< Of a listing behind the truth.
  duration listing_time = milliseconds{100};
  bool engines_fail = false;
  bool knows_own_address = true;
  bool gathers = true;
  bool traces = false;
  std::size_t listings_made = 0;
  std::size_t starts = 0;
  bool has_verdict = false;

  process& start(host& home, bool leads = false) {
    process& born = processes.emplace_back();
    born.number = processes.size() - 1;
    born.home = &home;
    while (home.doors.count(born.door) != 0) ++born.door;
    home.up = true;
    home.doors[born.door] = &born;
    born.self = time.random() | 1U;
    born.clock_offset = seconds{1} + time.up_to(std::chrono::hours{100});
    born.clock_rate = 980 + static_cast<duration::rep>(time.below(41));
    protocol::rules own = rules;
    own.preferred_leader = leads;
    born.member = std::make_unique<protocol::participant>(own, born.self, born.door);
    trace(born, "starts");
    serve(born);
    return born;
  }

  /// Its workers go with it.
  void kill(process& victim) {
    if (!victim.member) return;
    trace(victim, victim.home->up ? "ends" : "vanishes");
    victim.member.reset();
    victim.has_workers = false;
    victim.home->doors.erase(victim.door);
    net.close_all(victim);
  }

  /// As at SIGTERM.
  void ask_to_leave(process& goer) {
    if (!goer.member) return;
    trace(goer, "is asked to leave");
    goer.leaving = true;
    goer.member->leave(goer.clock(time.now()));
    serve(goer);
    if (goer.has_workers && rules.in_rounds) return stop_workers(goer);
    kill(goer);
  }

  void end_workers(process& owner, bool well) {
    if (!owner.member || !owner.has_workers || owner.stopping) return;
    trace(owner, well ? "has finished" : "has a worker that fails");
    if (well) {
      owner.has_workers = false;
      checks.finished(owner);
      owner.member->workers_ended(owner.running->round, std::nullopt);
    } else {
      checks.failed(owner);
      owner.member->workers_ended(owner.running->round, protocol::worker_failure{});
      stop_workers(owner);
    }
    serve(owner);
  }

  void trace(const process& who, const std::string& what) const {
    if (!traces) return;
    std::printf("%10.4f  p%zu@%s+%d %s\n", std::chrono::duration<double>{time.now()}.count(),
                who.number, who.home->address.c_str(), who.door, what.c_str());
  }

 private:
  // Runs `work` later, unless the process has ended by then.
  template <class Work>
  void later(process& who, duration pause, Work work) {
    time.after(pause, [this, &who, work] {
      if (who.member) work(who.clock(time.now()));
      if (who.member) serve(who);
    });
  }

  void serve(process& who) {
    const time_point now = who.clock(time.now());
    who.member->tick(now);
    for (const protocol::action& step : std::exchange(who.member->out.actions, {})) {
      if (step.said) observe(who, step);
      net.perform(who, step);
    }
    for (const protocol::notice& news : std::exchange(who.member->out.notices, {})) {
      std::visit([&](const auto& each) { this->take(who, each); }, news);
    }
    const time_point next = who.member->next_tick(now);
    if (next == protocol::never) return;
    // A little late, as timers are, and so never too early for a slow clock.
    const duration pause = roster::detail::time_left(now, next) * 1001 / who.clock_rate +
                           std::chrono::microseconds{10};
    if (time.now() + pause >= who.wakes_at) return;
    who.wakes_at = time.now() + pause;
    time.after(pause, [this, &who] {
      if (who.wakes_at != time.now() || !who.member) return;
      who.wakes_at = duration::max();
      serve(who);
    });
  }

  void observe(process& sender, const protocol::action& step) {
    const protocol::message& said = *step.said;
    if (const auto* asked = std::get_if<protocol::propose>(&said)) checks.proposed(asked->list);
    if (std::holds_alternative<protocol::accept>(said)) checks.accepted(sender);
    if (traces && !std::holds_alternative<protocol::beat>(said)) {
      trace(sender, "link " + std::to_string(step.link) + ": " + describe(said));
    }
  }

  static std::string describe(const protocol::message& said) {
    constexpr const char* names[] = {
        "call", "present",  "refusal",    "join",     "propose", "accept", "commit", "report",
        "stop", "standing", "contribute", "gathered", "verdict", "beat",   "noted",  "dismiss"};
    static_assert(std::size(names) == std::variant_size_v<protocol::message>);
    std::string text = std::string{names[said.index()]} + " ";
    if (const auto* asked = std::get_if<protocol::call>(&said)) {
      text += asked->host + (asked->probe ? " (probe)" : "");
    } else if (const auto* no = std::get_if<protocol::refusal>(&said)) {
      text += protocol::describe(no->why);
    } else if (const auto* offer = std::get_if<protocol::propose>(&said)) {
      text += "round " + std::to_string(offer->list->round);
      for (const protocol::seat& each : offer->list->seats) text += " " + each.listed.address;
    } else if (const auto* why = std::get_if<protocol::stop>(&said)) {
      text += why->why;
    } else if (const auto* told = std::get_if<protocol::standing>(&said)) {
      text += told->summary;
    }
    return text;
  }

  void take(process& who, const protocol::list_source&) {
    ++listings_made;
    const duration then = time.now() - time.up_to(longest_lag);
    const bool fails = engines_fail && time.one_in(3);
    later(who, listing_time, [this, &who, then, fails](time_point now) {
      if (fails) return who.member->listing_failed("the source is down", now);
      who.member->listed(listings.read(then, knows_own_address ? who.home : nullptr), now);
    });
  }

  void take(process& who, const protocol::started& agreed) {
    trace(who, "RUNS round " + std::to_string(agreed.list->round));
    checks.starting(who, agreed.list);
    who.running = agreed.list;
    who.has_workers = true;
    who.stopping = false;
    ++starts;
    if (rules.in_rounds || !gathers) return;
    later(who, time.up_to(seconds{1}), [&who](time_point) {
      who.member->give({protocol::collective::all_gather, {promises::part_of(who.self)}});
    });
  }

  void take(process& who, const protocol::gathered& all) { checks.gathered(who, all); }

  void take(process& who, const protocol::stop&) {
    if (rules.in_rounds) stop_workers(who);
  }

  void take(process& who, const protocol::verdict& ended) {
    checks.told(ended);
    who.told = ended;
    has_verdict = true;
    if (who.running) stop_workers(who);
  }

  void take(process& who, const protocol::adjourned&) {
    time.after(rules.rounds.grace, [this, &who] { kill(who); });
  }

  // The engine is on side 0 of a partition. A request may take effect and its answer be lost.
  void take(process& who, const protocol::lease_request& asked) {
    const auto give_up = [this, &who, asked] {
      later(who, rules.heartbeat_timeout / 2, [&who, asked](time_point now) {
        who.member->lease_answered(asked.ticket, roster::error{roster::errc::timeout, "timed out"},
                                   now);
      });
    };
    if (who.home->side != 0 || who.home->deaf) return give_up();
    time.after(time.up_to(net.longest_delay), [this, &who, asked, give_up] {
      const auto round = lease_.answer(who.self, asked, time.now());
      trace(who, round ? "has the lease" : "is refused the lease");
      if (engines_fail && time.one_in(3)) return give_up();
      later(who, time.up_to(net.longest_delay), [&who, asked, round](time_point now) {
        who.member->lease_answered(asked.ticket, round, now);
      });
    });
  }

  template <class Other>
  void take(process&, const Other&) {}

  void stop_workers(process& owner) {
    if (std::exchange(owner.stopping, true)) return;
    const duration takes = time.one_in(4) ? rules.rounds.grace : time.up_to(rules.rounds.grace);
    later(owner, owner.has_workers ? takes : duration{}, [this, &owner](time_point) {
      trace(owner, "has stopped");
      owner.has_workers = false;
      owner.member->ready(1);
      if (owner.leaving) time.after(milliseconds{1}, [this, &owner] { kill(owner); });
    });
  }

  lease_engine lease_{rules.longest_run_on()};
};

}  // namespace simulation
