#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "world.hpp"

namespace simulation {

/// What came of one schedule.
struct outcome {
  std::string broken;  ///< The promise; empty if all were kept.
  std::size_t steps = 0;
  std::size_t starts = 0;
  std::size_t messages = 0;
};

/// One cluster, one stormy stretch of time and the calm after it, all made from a seed.
class schedule {
 public:
  explicit schedule(std::uint64_t seed, sabotage broken = sabotage::none, bool traces = false)
      : time_{seed}, world_{time_, choose_rules(), size_, broken} {
    world_.traces = traces;
  }

  outcome run() {
    begin_storm();
    run_until(storm_, [] { return false; });
    end_storm();
    if (!world_.has_verdict) require_progress();
    return {world_.checks.broken(), steps_, world_.starts, world_.net.messages};
  }

 private:
  /// A task of the cluster, whoever has it now.
  struct post {
    host* home = nullptr;
    std::uint16_t port = 2222;
    bool listed = false;
    process* holder = nullptr;
  };

  protocol::rules choose_rules() {
    protocol::rules own;
    own.port = network::first_port;
    own.heartbeat_timeout = seconds{2};
    own.settle = time_.up_to(seconds{2});
    own.metered = time_.one_in(2);
    own.longest_wait_to_lead = time_.up_to(seconds{4});
    own.in_rounds = time_.one_in(2);
    if (own.in_rounds) {
      own.rounds = {time_.up_to(seconds{2}), time_.one_in(4) ? 1U : 100U, seconds{1},
                    time_.one_in(3)};
      own.majority = !own.rounds.leased;
    }
    if (time_.one_in(2)) {
      fewest_ = 1 + time_.below(size_);
      own.quorums = {roster::quorum::between(fewest_, size_)};
    }
    return own;
  }

  host& new_host() {
    const std::string address = "10.0." + std::to_string(time_.below(200)) + "." +
                                std::to_string(world_.net.hosts.size() + 1);
    return world_.net.hosts[address] = {address};
  }

  // The majority is one of the listing. So it holds only if that is never short, or MIN is high.
  bool may_list_too_few() const { return 2 * fewest_ > size_ || world_.rules.rounds.leased; }

  void publish() {
    std::vector<std::string> addresses;
    for (const post& each : posts_) {
      if (each.listed) addresses.push_back(each.home->address + ":" + std::to_string(each.port));
    }
    world_.listings.publish(std::move(addresses), time_.now());
  }

  void fill(post& vacant) {
    if (vacant.holder == nullptr || !vacant.holder->member) {
      vacant.holder = &world_.start(*vacant.home, time_.one_in(20));
    }
  }

  void list(post& unlisted) {
    if (!std::exchange(unlisted.listed, true)) publish();
  }

  void come_soon(post& vacant, duration within) {
    time_.after(time_.up_to(within), [this, &vacant] {
      if (stormy_) fill(vacant);
    });
    time_.after(time_.up_to(within), [this, &vacant] { list(vacant); });
  }

  void begin_storm() {
    world_.net.longest_delay = time_.up_to(milliseconds{400});
    world_.net.loses_packets = time_.one_in(3);
    world_.longest_lag = time_.up_to(seconds{8});
    world_.listing_time = time_.up_to(seconds{1});
    world_.engines_fail = time_.one_in(4);
    world_.knows_own_address = !time_.one_in(4);
    const bool share_hosts = !world_.rules.in_rounds && time_.one_in(4);
    for (std::size_t i = 0; i < size_; ++i) {
      const bool joins_last = share_hosts && i % 2 == 1;
      posts_[i] = {joins_last ? posts_[i - 1].home : &new_host(),
                   static_cast<std::uint16_t>(joins_last ? 2223 : 2222),
                   !may_list_too_few() || time_.one_in(2)};
      come_soon(posts_[i], seconds{3});
    }
    publish();
    for (std::size_t faults = time_.below(8); faults > 0; --faults) {
      time_.after(storm_ * static_cast<int>(time_.below(1000)) / 1000, [this] { strike(); });
    }
    // Faults at random times would rarely fall between a proposal and its commit.
    world_.net.delivering = [this, note = world_.net.delivering](process& taker,
                                                                 const protocol::message& said) {
      note(taker, said);
      const bool is_delicate = std::holds_alternative<protocol::propose>(said) ||
                               std::holds_alternative<protocol::accept>(said) ||
                               std::holds_alternative<protocol::commit>(said) ||
                               std::holds_alternative<protocol::verdict>(said);
      if (is_delicate && time_.one_in(6 * size_)) time_.after({}, [this] { strike(); });
    };
  }

  void strike() {
    post& target = posts_[time_.below(size_)];
    if (!stormy_ || target.holder == nullptr) return;
    process& victim = *target.holder;
    switch (time_.below(9)) {
      case 0:
        world_.kill(victim);
        return come_soon(target, seconds{4});
      case 1:
        world_.ask_to_leave(victim);
        return come_soon(target, seconds{4});
      case 2:
      case 3:
        return replace_host(*target.home);
      case 4:
        return partition();
      case 5:
        world_.trace(victim, "goes deaf");
        victim.home->deaf = true;
        return time_.after(time_.up_to(seconds{16}), [home = victim.home] { home->deaf = false; });
      case 6:
        world_.trace(victim, "loses a connection");
        return world_.net.reset_one_link(victim);
      case 7:
        if (world_.rules.in_rounds && time_.one_in(3)) finish_all();
        return;
      default:
        if (world_.rules.in_rounds) world_.end_workers(victim, false);
    }
  }

  void replace_host(host& old) {
    const bool without_a_word = time_.one_in(2);
    host& fresh = time_.one_in(2) ? old : new_host();
    old.up = old.up && !without_a_word;
    while (!old.doors.empty()) world_.kill(*old.doors.begin()->second);
    // Long enough for the last packets to leave.
    if (&fresh != &old) time_.after(seconds{1}, [&old] { old.up = false; });
    for (post& each : posts_) {
      if (each.home != &old) continue;
      each.home = &fresh;
      each.listed = !may_list_too_few() || time_.one_in(2);
      come_soon(each, seconds{4});
    }
    publish();
  }

  void partition() {
    for (auto& [address, each] : world_.net.hosts) each.side = static_cast<int>(time_.below(2));
    for (const post& each : posts_) {
      if (each.holder != nullptr)
        world_.trace(*each.holder, "is on side " + std::to_string(each.home->side));
    }
    time_.after(time_.up_to(seconds{32}), [this] { heal(); });
  }

  void heal() {
    if (world_.traces) std::puts("the network heals");
    for (auto& [address, each] : world_.net.hosts) each = {address, each.up, 0, false, each.doors};
  }

  void finish_all() {
    for (process& each : world_.processes) {
      time_.after(time_.up_to(seconds{1}), [this, &each] { world_.end_workers(each, true); });
    }
  }

  void end_storm() {
    stormy_ = false;
    heal();
    world_.net.longest_delay = milliseconds{5};
    world_.net.loses_packets = false;
    world_.longest_lag = {};
    world_.engines_fail = false;
    for (post& each : posts_) list(each);
  }

  void require_progress() {
    if (world_.rules.in_rounds) {
      // Those that are leaving or finishing need their time first.
      run_until(time_.now() + seconds{3}, [] { return false; });
    } else {
      // A job that has started keeps others from starting, so it is ended and sent in again.
      run_until(time_.now() + seconds{1}, [] { return false; });
      const auto runs = [](const process& each) { return each.has_workers; };
      const bool has_started = std::any_of(world_.processes.begin(), world_.processes.end(), runs);
      for (process& each : world_.processes) {
        if (has_started && each.offered) world_.kill(each);
      }
    }
    if (world_.has_verdict) return;
    for (post& each : posts_) fill(each);
    if (is_finishing()) return;

    const std::size_t wanted = world_.rules.in_rounds ? size_ : fewest_;
    const bool met = run_until(time_.now() + seconds{90},
                               [&] { return running_ >= wanted || world_.has_verdict; });
    if (!met && world_.checks.broken().empty() && has_started_with_the_dead())
      return require_progress();
    world_.checks.require(met, "the members meet once the faults have ended");
    if (met && world_.rules.in_rounds) require_end();
  }

  // A member that accepted and then died in the storm can still be in a job that starts after it.
  // A meeting that is held once cannot mend that, so the job has to be sent in again.
  bool has_started_with_the_dead() const {
    const auto& all = world_.processes;
    const auto lacks_member = [&all](const process& runner) {
      return runner.has_workers && std::any_of(all.begin(), all.end(), [&](const process& each) {
               return !each.member && protocol::seat_of(*runner.running, each.self) != nullptr;
             });
    };
    return !world_.rules.in_rounds && std::any_of(all.begin(), all.end(), lacks_member);
  }

  // Whether a host has finished, and still waits for the others or has left them running.
  bool is_finishing() const {
    const auto& all = world_.processes;
    const auto runs_on = [&all](const agreed_list& list) {
      const auto runs = [&list](const process& p) { return p.has_workers && p.running == list; };
      return std::any_of(all.begin(), all.end(), runs);
    };
    return std::any_of(all.begin(), all.end(), [&](const process& each) {
      const bool has_finished = each.running && !each.has_workers && !each.stopping;
      return has_finished && (each.member || (each.leaving && runs_on(each.running)));
    });
  }

  void require_end() {
    run_until(time_.now() + seconds{10}, [] { return false; });
    if (world_.has_verdict) return;
    world_.checks.require(running_ == size_, "a job that nothing disturbs runs on");
    finish_all();
    const auto all_have_gone = [this] {
      return std::all_of(posts_.begin(), posts_.end(), [](const post& each) {
        return !each.holder->member && each.holder->told && !each.holder->told->failure;
      });
    };
    world_.checks.require(run_until(time_.now() + seconds{4}, all_have_gone),
                          "every host learns that the job has succeeded");
  }

  template <class Done>
  bool run_until(duration end, Done done) {
    time_.after(end - time_.now(), [] {});
    while (world_.checks.broken().empty() && time_.step(end)) {
      world_.checks.require(++steps_ < 1'000'000, "the protocol does not spin");
      running_ = world_.checks.running_size();
      if (done()) return true;
    }
    return false;
  }

  timeline time_;
  const std::size_t size_ = 1 + time_.below(6);
  std::size_t fewest_ = size_;
  const duration storm_ = seconds{2} + time_.up_to(seconds{40});
  world world_;
  std::vector<post> posts_ = std::vector<post>(size_);
  bool stormy_ = true;
  std::size_t running_ = 0;
  std::size_t steps_ = 0;
};

}  // namespace simulation
