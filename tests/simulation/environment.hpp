#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>

#include "describe.hpp"
#include "health_promises.hpp"
#include "network.hpp"
#include "source.hpp"

namespace simulation {

/// The restarts that a round's notes count.
inline std::uint32_t restarts_in(const protocol::payload& notes) {
  return static_cast<std::uint32_t>(notes.bytes.size());
}

/// As `run_job`, `join` or `meet` sets the protocol up.
inline protocol::config config_of(const settings& job) {
  protocol::config own;
  own.port = network::first_port;
  own.has_secret = job.has_secret || job.undone == sabotage::no_dial_back;
  if (job.states_size) own.quorums = {roster::quorum::between(job.fewest, job.size)};
  own.majority = !job.leased;
  own.leased = job.leased;
  own.settle = job.settle;
  own.metered = job.metered;
  own.longest_wait_to_lead = job.longest_wait_to_lead;
  own.heartbeat_timeout = job.heartbeat_timeout;
  own.by_host = job.has_hosts();
  own.checks_host = job.checks_hosts;
  own.single_round = !job.in_rounds;
  if (job.joins) return own;
  own.longest_stop = job.grace;
  own.is_last_failure = [most = job.max_restarts](const protocol::payload& notes,
                                                  const protocol::payload&) {
    return restarts_in(notes) >= most;
  };
  own.judge_failure = [most = job.max_restarts](const protocol::failed_round& failed) {
    const protocol::payload& notes = failed.list->notes;
    const std::uint32_t restarts = restarts_in(notes);
    return protocol::failure_decision{
        restarts >= most, {notes.bytes + "x"}, milliseconds{50} * restarts};
  };
  return own;
}

/// All that processes stand on, and how badly it behaves at the moment.
struct environment {
  environment(timeline& clock, const settings& chosen) : time{clock}, job{chosen} {
    net.keeps_strangers_out = job.has_secret;
  }

  timeline& time;
  const settings job;
  const protocol::config config = config_of(job);
  network net{time};
  host lease_host{"lease", true};
  source listings{config, job.size};
  source strangers_listings{config, job.size};
  std::deque<process> processes;
  promises checks{job, time, processes};
  health_promises health{job, time, checks};

  duration longest_lag{};    ///< Of a listing behind the truth.
  duration longest_batch{};  ///< For which events gather before a process handles them.
  duration longest_lease_delay{};
  duration listing_time = milliseconds{100};
  duration longest_stop = job.grace;  ///< That workers take.
  bool engines_fail = false;
  bool knows_own_address = true;
  bool counts_bytes = false;

  /// Called when a list or the job's result is on its way, which is when a fault hurts most.
  std::function<void(process&)> at_delicate_moment = [](process&) {};
  /// Is given each step, if it is set.
  std::function<void(const std::string&)> log;

  void trace(const process& who, const std::string& what) const {
    if (log) log(who.name + " " + what);
  }

  void trace(const host& where, const std::string& what) const {
    if (log) log(where.address + " " + what);
  }
};

}  // namespace simulation
