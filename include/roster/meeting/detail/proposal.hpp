#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

// The list that members agree on. Each `fields` is the order in which a struct travels.
namespace roster::detail::protocol {

/// A random number that tells one process from every other, and from its own successor.
using incarnation = std::uint64_t;

/// Names a round. The number is not enough, since two leaders may use the same one.
struct round_id {
  std::uint64_t number = 0;
  incarnation leader = 0;

  friend bool operator==(const round_id& a, const round_id& b) {
    return a.number == b.number && a.leader == b.leader;
  }

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.number, x.leader);
  }
};

/// One entry of a listing: a task or, where members are hosts, a host's tasks in one job.
struct place {
  std::string job;
  std::int32_t index = 0;  // As the source lists it.
  std::string address{};
  std::string name{};
  std::string zone{};
  std::vector<std::uint16_t> more_ports{};  // Of the host's further tasks.
  std::vector<std::string> topology{};

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.job, x.index, x.address, x.name, x.zone, x.more_ports, x.topology);
  }
};

/// How many members a job takes, or all jobs together where `job` is empty.
struct bound {
  std::string job;
  std::size_t min = 0;
  std::size_t max = 0;

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.job, x.min, x.max);
  }
};

/// What a listing says besides its places.
struct listing_facts {
  std::string fingerprint;
  std::size_t members = 0;
  std::vector<bound> bounds;
  std::vector<std::string> jobs;  // In rank order, with the empty ones.
  std::string origin;
  std::string rank_variable;
  std::string rpc_layer;
  bool rpc_layer_stated = false;
  std::uint16_t coordinator_port = 0;
  std::uint16_t tasks_per_node = 1;
  std::int32_t slice_first_rank = 0;
  std::int32_t slice_world_size = 0;  // 0 unless the listing is one slice of a job.
  std::string slice_coordinator;

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.fingerprint, x.members, x.bounds, x.jobs, x.origin, x.rank_variable,
                    x.rpc_layer, x.rpc_layer_stated, x.coordinator_port, x.tasks_per_node,
                    x.slice_first_rank, x.slice_world_size, x.slice_coordinator);
  }
};

/// A place, and the member that has it.
struct seat {
  place listed;
  incarnation holder = 0;
  std::uint16_t door = 0;       // The holder listens this far above the meeting's port.
  std::uint16_t processes = 1;  // The tasks that the seat stands for.

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.listed, x.holder, x.door, x.processes);
  }
};

/// The list of one round.
struct proposal {
  std::uint64_t round = 0;
  incarnation leader = 0;
  listing_facts facts;
  std::vector<seat> seats;  // In rank order.
  std::uint32_t restarts = 0;
  std::uint32_t quick_failures = 0;  // In a row, up to this round.
  std::uint16_t free_port = 0;       // On the host of the first seat.

  round_id id() const { return {round, leader}; }

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.round, x.leader, x.facts, x.seats, x.restarts, x.quick_failures, x.free_port);
  }
};

}  // namespace roster::detail::protocol
