#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <roster/meeting/detail/wire/fields.hpp>

// The list that members agree on.
namespace roster::detail::protocol {

/// A random number that tells one process from every other, and from its own successor.
using incarnation = std::uint64_t;

/// Names a round. The number is not enough, since two leaders may use the same one. Only the job's
/// members are told an id, so to know one is proof of being a member.
struct round_id {
  std::uint64_t number = 0;
  incarnation leader = 0;

  friend bool operator==(const round_id& a, const round_id& b) {
    return a.number == b.number && a.leader == b.leader;
  }
  friend bool operator!=(const round_id& a, const round_id& b) { return !(a == b); }
  friend bool operator<(const round_id& a, const round_id& b) {
    return std::tie(a.number, a.leader) < std::tie(b.number, b.leader);
  }

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.number);
    field(2, x.leader);
  }
};

/// One line of a list: a task or, where members are hosts, a host's tasks in one job.
struct entry {
  std::string job;
  std::string address{};
  std::string name{};
  std::string zone{};
  std::vector<std::uint16_t> more_ports{};  // Of the host's further tasks.
  std::vector<std::string> topology{};
  std::uint16_t tasks = 0;  // As the member has asked; 0 for one on each listed port.

  std::size_t task_count() const { return tasks != 0 ? tasks : more_ports.size() + 1; }

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.job);
    field(2, x.address);
    field(3, x.name);
    field(4, x.zone);
    field(5, x.more_ports);
    field(6, x.topology);
    field(7, x.tasks);
  }
};

/// Entries in rank order, and a digest by which members say that they hold them.
struct entry_list {
  std::vector<entry> items;
  std::uint64_t digest = 0;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.items);
    field(2, x.digest);
  }
};

using shared_entries = std::shared_ptr<const entry_list>;

/// Where in a list one member's entries are.
using positions = std::vector<std::uint32_t>;

/// How many members a job takes, or all jobs together where `job` is empty.
struct bound {
  std::string job;
  std::size_t min = 0;
  std::size_t max = 0;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.job);
    field(2, x.min);
    field(3, x.max);
  }
};

/// What a listing says besides its entries.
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
  std::uint16_t tasks_per_node = 0;
  std::int32_t slice_first_rank = 0;
  std::int32_t slice_world_size = 0;  // 0 unless the listing is one slice of a job.
  std::string slice_coordinator;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.fingerprint);
    field(2, x.members);
    field(3, x.bounds);
    field(4, x.jobs);
    field(5, x.origin);
    field(6, x.rank_variable);
    field(7, x.rpc_layer);
    field(8, x.rpc_layer_stated);
    field(9, x.coordinator_port);
    field(10, x.tasks_per_node);
    field(11, x.slice_first_rank);
    field(12, x.slice_world_size);
    field(13, x.slice_coordinator);
  }
};

/// Where a member listens.
struct contact {
  std::string host;
  std::uint16_t port = 0;
  incarnation who = 0;  // Where wills are left, since a port may pass to another member.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.host);
    field(2, x.port);
    field(3, x.who);
  }
};

/// How a round of tasks differs from the last that has started.
struct turnover {
  round_id since;
  positions lost{};   // In that round, of the members that are not in this one.
  positions added{};  // In this round, of the members that had not started that one.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.since);
    field(2, x.lost);
    field(3, x.added);
  }
};

/// One round: who is in it, and what it carries over from the rounds before.
struct proposal {
  round_id id;
  listing_facts facts{};
  shared_entries entries{};  // They travel as a `list_patch`.
  std::size_t members = 0;
  std::size_t witnesses = 0;        // The members, and the spares that were asked too.
  std::uint16_t free_port = 0;      // On the host of the first entry.
  std::uint64_t job = 0;            // The run id and the commands, as a lease records them.
  std::vector<round_id> ended{};    // The last few rounds, of which nothing runs any more.
  std::vector<contact> contacts{};  // The few who are to get a `farewell`.
  payload notes{};                  // The program's own, such as a count of restarts.
  std::optional<std::uint32_t> leader_position{};  // None if the leader is a spare.
  std::vector<std::uint64_t> command_lines{};      // The members'; none if there are too many.
  std::optional<turnover> changes{};               // None in a first round, and in one of hosts.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.id);
    field(2, x.facts);
    field(3, x.members);
    field(4, x.witnesses);
    field(5, x.free_port);
    field(6, x.job);
    field(7, x.ended);
    field(8, x.contacts);
    field(9, x.notes);
    field(10, x.leader_position);
    field(11, x.command_lines);
    field(12, x.changes);
  }
};

using shared_proposal = std::shared_ptr<const proposal>;

/// Entries that follow each other both in a list and in what it is copied from.
struct entry_range {
  std::uint32_t first = 0;  // In the base, followed by the added entries.
  std::uint32_t count = 0;
  std::uint16_t tasks = 0;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.first);
    field(2, x.count);
    field(3, x.tasks);
  }
};

/// A proposal, with its entries told in terms of a list that the reader holds.
struct list_patch {
  proposal head;
  std::uint64_t digest = 0;  // Of the result.
  std::uint64_t base = 0;    // 0 for none.
  shared_entries added{};
  std::vector<entry_range> ranges{};  // None if the result is the base, or the added entries.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.head);
    field(2, x.digest);
    field(3, x.base);
    field(4, x.added);
    field(5, x.ranges);
  }
};

using shared_patch = std::shared_ptr<const list_patch>;

}  // namespace roster::detail::protocol
