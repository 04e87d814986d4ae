#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>

#include "event_loop.hpp"
#include "lease_engine.hpp"
#include "reaper.hpp"

namespace simulation {

/// Processes, each with the program that `meet`, `exec`, `join` or `run_job` puts around the
/// protocol.
class world : public environment {
 public:
  using environment::environment;

  event_loop loop{*this, [this](process& who, const protocol::notice& news) {
                    if (on_notice) on_notice(who, news);
                    std::visit([&](const auto& each) { this->take(who, each); }, news);
                  }};
  std::size_t listings_made = 0;
  std::size_t starts = 0;
  bool has_result = false;
  std::function<void(process&, const protocol::control_reply&)> on_reply;
  std::function<void(process&, const protocol::notice&)> on_notice;
  /// May add to a leader's decision.
  std::function<void(process&, const protocol::failed_round&, protocol::failure_decision&)>
      on_judgement;

  process& start(host& home, owner whose = owner::us, bool leads = false) {
    process& born = processes.emplace_back();
    born.number = processes.size() - 1;
    born.name = home.address + std::string(home.starts++, '\'');
    born.whose = whose;
    born.home = &home;
    born.port_offset = home.lowest_free_port();
    home.up = true;
    home.listeners[born.port_offset] = &born;
    born.id = time.random() | 1U;
    born.clock_offset = seconds{1} + time.up_to(std::chrono::hours{100});
    if (time.one_in(2)) born.clock_rate = time.one_in(2) ? 988 : 1012;
    protocol::config own = config;
    own.preferred_leader = leads;
    if (on_judgement) {
      own.judge_failure = [this, &born](const protocol::failed_round& failed) {
        protocol::failure_decision decided = config.judge_failure(failed);
        on_judgement(born, failed, decided);
        return decided;
      };
    }
    if (job.undone != sabotage::no_commands) own.command = whose == owner::other_command ? 2 : 1;
    born.member =
        std::make_unique<protocol::node>(own, born.id, time.random() | 1U, born.port_offset);
    trace(born, whose == owner::us ? "starts" : "starts, and is not ours");
    if (!job.metered && !time.one_in(4))
      born.member->listed(read_source(born, time.now()), born.clock(time.now()));
    loop.serve(born);
    return born;
  }

  /// Its workers go with it.
  void kill(process& victim) {
    if (!victim.is_alive()) return;
    trace(victim, victim.home->up ? "ends" : "vanishes");
    victim.member.reset();
    victim.has_workers = false;
    checks.work_has_changed();
    victim.home->listeners.erase(victim.port_offset);
    net.close_all(victim);
    reapers_.say_farewell(victim);
    for (const auto& [offset, other] : victim.home->listeners) loop.move_down(*other);
  }

  /// As at SIGTERM.
  void ask_to_leave(process& goer) {
    loop.post(goer, [this, &goer](time_point now) {
      trace(goer, "is asked to leave");
      goer.leaving = true;
      goer.member->leave(now);
      if (job.joins) {
        goer.has_workers = false;
        checks.work_has_changed();
        goer.member->become_ready(0);
      }
      if (!job.in_rounds || job.joins) return exit(goer);
      if (goer.running != nullptr) stop_workers(goer);
    });
  }

  void end_workers(process& agent, job_end how) {
    if (!agent.has_workers || agent.stopping) return;
    const protocol::round_id id = agent.running->id();
    if (how == job_end::succeeded) {
      trace(agent, "has finished");
      agent.has_workers = false;
      checks.finished(agent);
      return loop.post(agent,
                       [&agent, id](time_point now) { agent.member->work_ended(id, {}, now); });
    }
    trace(agent, "has a worker that fails");
    agent.running->failed = true;
    loop.post(agent, [&agent, id](time_point now) {
      agent.member->work_ended(id, protocol::payload{"status 7"}, now);
    });
    stop_workers(agent);
  }

  void gather(process& who) {
    loop.post_after(who, time.up_to(seconds{1}), [this, &who, id = who.running->id()](time_point) {
      who.member->give(id, {protocol::collective_kind::all_gather, {checks.part_of(who)}});
    });
  }

  template <class Test>
  bool any_of_ours(Test test) const {
    const auto passes = [&](const process& each) { return each.whose == owner::us && test(each); };
    return std::any_of(processes.begin(), processes.end(), passes);
  }

  process& any_member_of(const round& list) {
    return processes[list.members[time.below(list.members.size())]->number];
  }

 private:
  void exit(process& who) {
    who.exiting = true;
    if (who.has_workers && job.in_rounds) return stop_workers(who);
    time.after({}, [this, &who] { kill(who); });
  }

  void stop_workers(process& agent) {
    if (std::exchange(agent.stopping, true)) return;
    checks.work_has_changed();
    const duration takes =
        agent.stops_in.value_or(time.one_in(4) ? longest_stop : time.up_to(longest_stop));
    const auto stopped = [this, &agent](time_point now) {
      trace(agent, "has stopped its workers");
      agent.has_workers = false;
      // A program that asks for the next round ends its last, should that still run.
      if (job.joins && agent.running != nullptr)
        agent.member->work_ended(agent.running->id(), protocol::payload{}, now);
      agent.member->become_ready(1);
      if (agent.exiting) exit(agent);
    };
    loop.post_after(agent, agent.has_workers ? takes : duration{}, stopped);
  }

  protocol::shared_listing read_source(const process& who, duration then) {
    source& own = who.whose == owner::stranger ? strangers_listings : listings;
    return own.read(then, knows_own_address ? who.home : nullptr);
  }

  void take(process& who, const protocol::list_source&) {
    ++listings_made;
    ++who.listings_made;
    who.wants_listing = true;
    const duration then = time.now() - time.up_to(longest_lag);
    const bool fails = engines_fail && time.one_in(3);
    loop.post_after(who, listing_time, [this, &who, then, fails](time_point now) {
      if (!who.wants_listing) return who.member->listing_cancelled();
      if (fails) return who.member->listing_failed("the source is down", now);
      who.member->listed(read_source(who, then), now);
    });
  }

  // A listing may be too far on to be cancelled.
  void take(process& who, const protocol::cancel_listing&) { who.wants_listing = time.one_in(2); }

  void take(process& who, const protocol::started& agreed) {
    round& list = *checks.find(agreed.list->id);
    if (log) {
      trace(who, roster::detail::cat("RUNS round ", list.number, " as rank ", agreed.own.front(),
                                     " of ", list.members.size()));
    }
    checks.starting(who, list, agreed);
    who.running = &list;
    who.rank = agreed.own.front();
    who.has_workers = true;
    who.stopping = who.was_reaped = who.has_gathered = false;
    ++starts;
    if (who.exiting || who.leaving) return stop_workers(who);
    if (job.gathers || job.joins) gather(who);
    if (!job.execs) return;
    loop.post(who, [&who](time_point now) {
      who.member->leave(now);
      who.member->offer_list();
    });
  }

  void take(process& who, const protocol::new_deadline& given) {
    reapers_.set_deadline(who, given.until);
  }

  void take(process& who, const protocol::last_words& words) { who.farewell = words; }

  void take(process& who, const protocol::gathered& all) {
    checks.gathered(who, all.parts.bytes);
    trace(who, "has all parts");
    who.has_gathered = true;
  }

  void take(process& who, const protocol::stop& why) {
    if (!job.in_rounds || (job.joins && who.running == nullptr)) return;
    if (!who.stopping) trace(who, "must stop:" + details::of(why));
    stop_workers(who);
  }

  void take(process& who, const protocol::job_result& ended) {
    who.told = ended.failure ? job_end::failed : job_end::succeeded;
    checks.told(who, ended.rounds, *who.told);
    has_result = has_result || who.whose == owner::us;
    if (who.running != nullptr) stop_workers(who);
  }

  void take(process& who, const protocol::release& told) {
    trace(who, "is released:" + details::of(told));
    who.leaving = true;
    who.released = told.why.reason;
    if (who.running != nullptr) stop_workers(who);
  }

  void take(process& who, const protocol::control_reply& given) {
    if (on_reply) on_reply(who, given);
  }

  void take(process& who, const protocol::dismissed&) {
    if (!who.leaving) who.farewell.reset();
    exit(who);
  }

  void take(process& who, const protocol::cannot_start& failed) {
    trace(who, "FAILS: " + failed.why.message());
    exit(who);
  }

  // A process asks one thing at a time. A request may take effect and its answer be lost.
  void take(process& who, const protocol::lease_request& asked) {
    const duration sent_at = std::max(time.now(), who.lease_is_free_at);
    const duration arrives_at = sent_at + time.up_to(net.longest_delay);
    const bool gets_there = net.filter.for_dial(*who.home, lease_host) == passage::open;
    const bool is_answered = gets_there && !(engines_fail && time.one_in(3));
    const duration back = is_answered ? time.up_to(net.longest_delay + longest_lease_delay)
                                      : protocol::timing::lease_request_timeout(config);
    who.lease_is_free_at = arrives_at + back;
    time.after(arrives_at - time.now(), [this, &who, asked, gets_there, is_answered, back] {
      const protocol::lease_answer lost{roster::error{roster::errc::timeout, "timed out"}};
      const auto answer = gets_there ? ask_engine(who, asked) : lost;
      if (!gets_there) trace(who, "-> lease: " + name_of(asked.what) + ", in vain");
      loop.post_after(who, back, [&who, asked, got = is_answered ? answer : lost](time_point now) {
        who.member->lease_answered(asked.ticket, got, now);
      });
    });
  }

  protocol::lease_answer ask_engine(const process& who, protocol::lease_request asked) {
    using kind = protocol::lease_request::kind;
    if (asked.what == kind::record_success) {
      checks.success_is_recorded(who);
      has_result = has_result || who.whose == owner::us;
      if (job.undone == sabotage::no_record_of_success) asked.what = kind::release;
    }
    const duration lifetime = protocol::timing::promise_span(config);
    auto answer =
        leases_.try_emplace(who.whose, lifetime).first->second.answer(who.id, asked, time.now());
    if (!log) return answer;
    trace(who, "-> lease: " + name_of(asked.what) +
                   (!answer.round                  ? ", but " + answer.round.error().message()
                    : !answer.succeeded_at.empty() ? ", but the job has succeeded"
                    : asked.what == kind::acquire  ? ", round " + std::to_string(*answer.round)
                                                   : ""));
    return answer;
  }

  template <class Other>
  void take(process&, const Other&) {}

  reapers reapers_{*this, loop, [this](process& who) { stop_workers(who); }};
  std::map<owner, lease_engine> leases_;
};

}  // namespace simulation
