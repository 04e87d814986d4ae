#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <iterator>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "doctors.hpp"
#include "stepper.hpp"

namespace simulation {

/// Plays the commands of a trace, with nothing left to chance. The README beside the traces
/// describes them.
class script {
 public:
  /// Gives what happens, a line for each step.
  std::string play(const std::string& command) {
    std::istringstream in{command};
    const std::string verb = *std::istream_iterator<std::string>{in};
    const words rest{std::istream_iterator<std::string>{in}, {}};
    output_.clear();
    shown_.clear();
    if (verb == "job") {
      set_up(rest);
    } else if (!world_) {
      throw std::invalid_argument{"a trace begins with `job`"};
    } else {
      perform(verb, rest);
    }
    const std::string& broken = world_->checks.broken();
    return broken.empty() ? output_ : output_ + "BROKEN: " + broken + "\n";
  }

 private:
  using words = std::vector<std::string>;

  static bool has(const words& some, const char* one) {
    return std::count(some.begin(), some.end(), one) != 0;
  }

  static duration length_of(const std::string& in_seconds) {
    return std::chrono::round<milliseconds>(std::chrono::duration<double>{std::stod(in_seconds)});
  }

  void set_up(const words& given) {
    settings job;
    job.joins = given.at(0) == "join";
    job.in_rounds = job.joins || given.at(0) == "run";
    job.execs = given.at(0) == "exec";
    job.size = job.fewest = std::stoul(given.at(1));
    if (has(given, "or-one-fewer")) --job.fewest;
    job.states_size = true;
    job.has_secret = !has(given, "no-secret");
    job.metered = has(given, "metered");
    job.leased = has(given, "lease");
    job.checks_hosts = has(given, "checks");
    job.heartbeat_timeout = seconds{10};
    job.grace = seconds{120};
    job.max_restarts = 1;
    world_.emplace(time_, job);
    doctors_.emplace(*world_);
    world_->net.shortest_delay = milliseconds{1};
    world_->listing_time = milliseconds{1};
    world_->log = [this](const std::string& step) { note(step); };
  }

  void perform(const std::string& verb, const words& given) {
    if (verb == "list") {
      world_->listings.publish(addresses_of(given), time_.now());
      if (time_.now() != duration{}) world_->checks.listing_changed();
    } else if (verb == "stranger") {
      world_->strangers_listings.publish(addresses_of(given), time_.now());
      world_->start(host_named(given.at(0)), owner::stranger, true);
    } else if (verb == "show") {
      for (const std::string& each : given) hidden_.erase(each);
    } else if (verb == "hide") {
      hidden_.insert(given.begin(), given.end());
    } else if (verb == "wait" || verb == "skip") {
      stepper{*world_}.pass(length_of(given.at(0)));
      if (verb == "skip") output_.clear();
    } else if (verb == "drain") {
      ask(*host_named(given.at(1)).listeners.at(0),
          {1, protocol::request_kind::drain, given.at(0)});
    } else if (verb == "blame") {
      process& suspect = *host_named(given.at(0)).listeners.at(0);
      doctors_->will_blame(suspect, length_of(given.at(1)));
      world_->end_workers(suspect, job_end::failed);
    } else if (verb == "reject") {
      world_->net.filter.add({&host_named(given.at(0)), &host_named(given.at(1)), passage::rejected,
                              duration::max(), true});
    } else if (verb == "cut") {
      const host* other = given.at(1) == "all" ? nullptr : &host_named(given.at(1));
      world_->net.filter.add_both_ways(&host_named(given.at(0)), other, passage::dropped,
                                       time_.now() + length_of(given.at(2)));
    } else {
      for (const std::string& each : given) perform(verb, host_named(each));
    }
  }

  void perform(const std::string& verb, host& at) {
    if (verb == "start" || verb == "start-other") {
      world_->start(at, verb == "start" ? owner::us : owner::other_command);
      return;
    }
    if (verb == "break") return static_cast<void>(doctors_->faulty.insert(&at));
    if (verb == "mend") return static_cast<void>(doctors_->faulty.erase(&at));
    process& who = *at.listeners.at(0);
    if (verb == "survey") return static_cast<void>(doctors_->ask(who, seconds{1}));
    if (verb == "kill") return world_->kill(who);
    if (verb == "finish") return world_->end_workers(who, job_end::succeeded);
    if (verb == "fail") return world_->end_workers(who, job_end::failed);
    if (verb == "gather") return world_->gather(who);
    if (verb == "stop") return ask(who, {1, protocol::request_kind::stop});
    throw std::invalid_argument{verb + " is not a command"};
  }

  void ask(process& agent, const protocol::control_request& said) {
    world_->loop.post(agent,
                      [&agent, said](time_point now) { agent.member->requests().ask(said, now); });
  }

  host& host_named(const std::string& name) {
    return world_->net.hosts.try_emplace(name, host{name, true}).first->second;
  }

  words addresses_of(words names) {
    for (std::string& each : names) each = host_named(each).address + ":2222";
    return names;
  }

  void note(const std::string& step) {
    const std::size_t arrow = step.find("-> ");
    if (arrow != std::string::npos) {
      const std::size_t begin = step.find(": ", arrow) + 2;
      const std::string kind = step.substr(begin, step.find_first_of(" ,", begin) - begin);
      if (hidden_.count(kind) != 0) return;
      const bool is_retried = kind == "invite" || kind == "refusal" || kind == "acquire";
      if (is_retried && !shown_.insert(step).second) return;
    }
    const std::string when = in_seconds(time_.now());
    output_ += std::string(8 - when.size(), ' ') + when + "  " + step + "\n";
  }

  timeline time_{std::nullopt};
  std::optional<world> world_;
  std::optional<doctors> doctors_;
  std::set<std::string> hidden_{"heartbeat", "heartbeat_ok", "status"};
  std::set<std::string> shown_;
  std::string output_;
};

}  // namespace simulation
