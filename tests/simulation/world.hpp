#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>

#include <roster/meeting/detail/codec.hpp>

#include "describe.hpp"
#include "engines.hpp"
#include "network.hpp"
#include "promises.hpp"

namespace simulation {

inline protocol::rules rules_of(const settings& job) {
  protocol::rules own;
  own.port = network::first_port;
  own.heartbeat_timeout = job.heartbeat_timeout;
  own.settle = job.settle;
  own.metered = job.metered;
  own.longest_wait_to_lead = job.longest_wait_to_lead;
  own.in_rounds = job.in_rounds;
  own.rounds = {job.grace, job.max_restarts, seconds{1}, job.leased};
  own.majority = !job.leased;
  if (job.states_size) own.quorums = {roster::quorum::between(job.fewest, job.size)};
  return own;
}

/// Processes on a network, each with the program that `meet` or `run_job` puts around the protocol.
class world {
 public:
  world(timeline& clock, const settings& chosen) : time{clock}, job{chosen} {
    net.keeps_strangers_out = job.has_secret;
    net.report = [this](process& who, socket_event event) {
      post(who, [this, &who, event](time_point now) { take(who, event, now); });
    };
  }

  timeline& time;
  const settings job;
  const protocol::rules rules = rules_of(job);
  network net{time};
  host lease_host{"the lease's engine", true};
  source listings{rules, job.size};
  source strangers_listings{rules, job.size};
  std::deque<process> processes;
  promises checks{job, time, processes};

  duration longest_lag{};    ///< Of a listing behind the truth.
  duration longest_batch{};  ///< For which events gather before a process handles them.
  duration longest_lease_delay{};
  duration listing_time = milliseconds{100};
  bool engines_fail = false;
  bool knows_own_address = true;
  bool gathers = true;
  bool counts_bytes = false;
  bool traces = false;
  std::size_t listings_made = 0;
  std::size_t starts = 0;
  bool has_result = false;
  /// Called when a list or the job's result is on its way, which is when a fault hurts most.
  std::function<void(process&)> at_delicate_moment = [](process&) {};

  process& start(host& home, owner whose = owner::us, bool leads = false) {
    process& born = processes.emplace_back();
    born.number = processes.size() - 1;
    born.whose = whose;
    born.home = &home;
    while (home.listeners.count(born.port_offset) != 0) ++born.port_offset;
    home.up = true;
    home.listeners[born.port_offset] = &born;
    born.id = time.random() | 1U;
    by_id_[born.id] = &born;
    born.clock_offset = seconds{1} + time.up_to(std::chrono::hours{100});
    born.clock_rate = 980 + static_cast<duration::rep>(time.below(41));
    protocol::rules own = rules;
    own.preferred_leader = leads;
    born.member = std::make_unique<protocol::participant>(own, born.id, born.port_offset);
    trace(born, whose == owner::us ? "starts" : "starts, and is not ours");
    serve(born);
    return born;
  }

  /// Its workers go with it.
  void kill(process& victim) {
    if (!victim.is_alive()) return;
    trace(victim, victim.home->up ? "ends" : "vanishes");
    victim.member.reset();
    victim.has_workers = false;
    victim.home->listeners.erase(victim.port_offset);
    net.close_all(victim);
  }

  /// As at SIGSTOP. Its workers run on, and its kernel takes calls and bytes.
  void stall(process& victim, duration pause) {
    if (std::exchange(victim.stalled, true)) return;
    trace(victim, "stalls");
    time.after(pause, [this, &victim] { resume(victim); });
  }

  void resume(process& who) {
    if (!std::exchange(who.stalled, false) || !who.is_alive()) return;
    trace(who, "resumes");
    // It may have been stopped between its poll and its tick.
    if (time.one_in(2)) tick(who);
    serve(who);
  }

  /// As at SIGTERM.
  void ask_to_leave(process& goer) {
    post(goer, [this, &goer](time_point now) {
      trace(goer, "is asked to leave");
      goer.leaving = true;
      goer.member->leave(now);
      if (goer.has_workers && job.in_rounds) return stop_workers(goer);
      time.after({}, [this, &goer] { kill(goer); });
    });
  }

  void end_workers(process& agent, job_end how) {
    if (!agent.has_workers || agent.stopping) return;
    const std::uint64_t number = agent.running->number;
    if (how == job_end::succeeded) {
      trace(agent, "has finished");
      agent.has_workers = false;
      checks.finished(agent);
      return post(agent, [&agent, number](time_point) { agent.member->workers_ended(number, {}); });
    }
    trace(agent, "has a worker that fails");
    agent.running->failed = true;
    stop_workers(agent);
    post(agent, [&agent, number](time_point) {
      agent.member->workers_ended(number, protocol::worker_failure{});
    });
  }

  void trace(const process& who, const std::string& what) const {
    if (!traces) return;
    std::printf("%10.4f  p%zu@%s+%d %s\n", std::chrono::duration<double>{time.now()}.count(),
                who.number, who.home->address.c_str(), who.port_offset, what.c_str());
  }

  void trace(const host& where, const std::string& what) const {
    if (!traces) return;
    std::printf("%10.4f  %s %s\n", std::chrono::duration<double>{time.now()}.count(),
                where.address.c_str(), what.c_str());
  }

 private:
  // The event loop.

  template <class Event>
  void post(process& who, Event event) {
    if (!who.is_alive()) return;
    who.inbox.emplace_back(std::move(event));
    if (who.inbox.size() == 1) time.after(time.up_to(longest_batch), [this, &who] { serve(who); });
  }

  template <class Event>
  void later(process& who, duration pause, Event event) {
    time.after(pause, [this, &who, event] { post(who, event); });
  }

  void serve(process& who) {
    if (!who.is_alive() || who.stalled) return;
    for (const auto& event : std::exchange(who.inbox, {})) event(who.clock(time.now()));
    tick(who);
  }

  void tick(process& who) {
    const time_point now = who.clock(time.now());
    who.member->tick(now);
    for (const protocol::action& step : std::exchange(who.member->out.actions, {})) {
      perform(who, step);
    }
    for (const protocol::notice& news : std::exchange(who.member->out.notices, {})) {
      std::visit([&](const auto& each) { this->take(who, each); }, news);
    }
    const time_point next = who.member->next_tick(now);
    if (next == protocol::never) return;
    // A little late, as timers are, and so never too early for a slow clock.
    const duration pause = roster::detail::time_left(now, next) * 1001 / who.clock_rate +
                           std::chrono::microseconds{10};
    if (time.now() + pause >= who.wakes_at && who.wakes_at > time.now()) return;
    who.wakes_at = time.now() + pause;
    time.after(pause, [this, &who] {
      if (who.wakes_at == time.now()) serve(who);
    });
  }

  // Sockets.

  void perform(process& who, const protocol::action& step) {
    using kind = protocol::action::kind;
    if (step.what == kind::dial) return net.dial(who, step.link, step.host, step.port);
    if (step.what == kind::hang_up) return net.close(who, step.link);
    const protocol::message& said = *step.said;
    if (job.undone == sabotage::no_accept_step) {
      if (std::holds_alternative<protocol::accept>(said)) return;
      if (const auto* asked = std::get_if<protocol::propose>(&said)) {
        net.report(who, {socket_event::kind::message, step.link,
                         protocol::outbox::share(protocol::accept{asked->list->round})});
      }
    }
    observe(who, step.link, said);
    if (step.said != measured_ && (counts_bytes || net.bytes_a_second != 0)) {
      measured_bytes_ = 4 + protocol::encode(*(measured_ = step.said)).size();
    }
    net.send(who, step.link, {step.said, measured_bytes_});
  }

  void observe(process& sender, protocol::link_id link, const protocol::message& said) {
    const process* peer = network::peer_of(sender, link);
    if (const auto* asked = std::get_if<protocol::propose>(&said)) {
      round_of(asked->list);
      at_delicate_moment(sender);
    }
    if (const auto* yes = std::get_if<protocol::accept>(&said); yes != nullptr && peer != nullptr) {
      checks.accepted(sender, *checks.find(yes->round, peer->id));
    }
    if (std::holds_alternative<protocol::present>(said) && peer != nullptr) {
      sender.leaders_link = link;
      checks.follows(sender, *peer);
    }
    if (traces && !std::holds_alternative<protocol::beat>(said)) {
      trace(sender, "link " + std::to_string(link) + ": " + describe(said));
    }
  }

  round& round_of(const std::shared_ptr<const protocol::proposal>& shared) {
    round*& known = rounds_[shared];
    if (known != nullptr) return *known;
    const protocol::proposal& list = *shared;
    round made{list.round, by_id_.at(list.leader)};
    made.restarts = list.restarts;
    for (const protocol::seat& each : list.seats) {
      made.members.push_back(by_id_.at(each.holder));
      made.addresses.push_back(each.listed.address);
    }
    return *(known = &checks.proposed(std::move(made)));
  }

  void take(process& who, const socket_event& event, time_point now) {
    using kind = socket_event::kind;
    if (who.links.count(event.link) == 0) return;
    if (event.what == kind::connected) return who.member->connected(event.link);
    if (event.what == kind::bytes) return who.member->heard(event.link, now);
    if (event.what == kind::message) return receive(who, event.link, *event.said, now);
    who.links.erase(event.link);
    who.member->closed(event.link,
                       event.what == kind::refused  ? protocol::absence::refused
                       : event.what == kind::closed ? protocol::absence::closed
                                                    : protocol::absence::another_secret,
                       now);
  }

  void receive(process& who, protocol::link_id link, protocol::message said, time_point now) {
    auto* asked = std::get_if<protocol::call>(&said);
    if (asked != nullptr && job.undone == sabotage::no_order_of_leaders) {
      // Whoever calls first then looks best.
      asked->from.preferred = who.links.count(who.leaders_link) == 0;
    }
    if (const auto* offer = std::get_if<protocol::propose>(&said)) {
      who.offered = &round_of(offer->list);
    }
    if (std::holds_alternative<protocol::propose>(said) ||
        std::holds_alternative<protocol::accept>(said) ||
        std::holds_alternative<protocol::commit>(said) ||
        std::holds_alternative<protocol::verdict>(said)) {
      at_delicate_moment(who);
    }
    who.member->receive(link, std::move(said), now);
  }

  // The program around the protocol.

  void take(process& who, const protocol::list_source&) {
    ++listings_made;
    const duration then = time.now() - time.up_to(longest_lag);
    const bool fails = engines_fail && time.one_in(3);
    later(who, listing_time, [this, &who, then, fails](time_point now) {
      if (fails) return who.member->listing_failed("the source is down", now);
      source& own = who.whose == owner::stranger ? strangers_listings : listings;
      who.member->listed(own.read(then, knows_own_address ? who.home : nullptr), now);
    });
  }

  void take(process& who, const protocol::started& agreed) {
    round& list = round_of(agreed.list);
    trace(who, "RUNS round " + std::to_string(list.number));
    checks.starting(who, list);
    who.running = &list;
    who.has_workers = true;
    who.stopping = false;
    ++starts;
    if (job.in_rounds || !gathers) return;
    later(who, time.up_to(seconds{1}), [this, &who](time_point) {
      who.member->give({protocol::collective::all_gather, {checks.part_of(who)}});
    });
  }

  void take(process& who, const protocol::gathered& all) {
    checks.gathered(who, all.parts.bytes);
    who.has_gathered = true;
  }

  void take(process& who, const protocol::stop&) {
    if (job.in_rounds) stop_workers(who);
  }

  void take(process& who, const protocol::verdict& ended) {
    who.told = ended.failure ? job_end::failed : job_end::succeeded;
    checks.told(who, checks.find(ended.round.number, ended.round.leader), *who.told);
    has_result = has_result || who.whose == owner::us;
    if (who.running != nullptr) stop_workers(who);
  }

  void take(process& who, const protocol::adjourned&) {
    time.after(who.has_workers ? job.grace : duration{}, [this, &who] { kill(who); });
  }

  // A request may take effect and its answer be lost.
  void take(process& who, const protocol::lease_request& asked) {
    const auto give_up = [this, &who, asked] {
      later(who, job.heartbeat_timeout / 2, [&who, asked](time_point now) {
        who.member->lease_answered(asked.ticket, roster::error{roster::errc::timeout, "timed out"},
                                   now);
      });
    };
    if (net.filter.for_dial(*who.home, lease_host) != passage::open) return give_up();
    time.after(time.up_to(net.longest_delay), [this, &who, asked, give_up] {
      lease_engine& engine = leases_.try_emplace(who.whose, rules.longest_run_on()).first->second;
      const auto number = engine.answer(who.id, asked, time.now());
      trace(who, number ? "has the lease" : "is refused the lease");
      if (engines_fail && time.one_in(3)) return give_up();
      later(who, time.up_to(net.longest_delay + longest_lease_delay),
            [&who, asked, number](time_point now) {
              who.member->lease_answered(asked.ticket, number, now);
            });
    });
  }

  template <class Other>
  void take(process&, const Other&) {}

  void stop_workers(process& agent) {
    if (std::exchange(agent.stopping, true)) return;
    const duration takes = time.one_in(4) ? job.grace : time.up_to(job.grace);
    later(agent, agent.has_workers ? takes : duration{}, [this, &agent](time_point) {
      trace(agent, "has stopped");
      agent.has_workers = false;
      agent.member->ready(1);
      if (agent.leaving) time.after(milliseconds{1}, [this, &agent] { kill(agent); });
    });
  }

  std::map<std::uint64_t, const process*> by_id_;
  std::map<std::shared_ptr<const protocol::proposal>, round*> rounds_;
  std::map<owner, lease_engine> leases_;
  protocol::shared_message measured_;
  std::size_t measured_bytes_ = 0;
};

}  // namespace simulation
