#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <roster/meeting/detail/wire/round_messages.hpp>
#include <roster/meeting/detail/wire/status.hpp>

// The messages by which a job of hosts is asked how it stands, and is told of a planned end.
namespace roster::detail::protocol {

/// Member: my machine ends in `time_left`. Without a cause: it does not after all.
struct end_warning {
  static constexpr std::uint32_t number = 29;

  std::string cause{};  // In the cloud's words.
  duration time_left{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.cause);
    field(2, x.time_left);
  }
};

struct rank_range {
  std::uint32_t first = 0;
  std::uint16_t count = 0;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.first);
    field(2, x.count);
  }
};

enum class host_part : std::uint32_t { missing = 0, member = 1, spare = 2, set_aside = 3 };

struct host_view {
  std::string name{};
  std::string address{};
  host_part part{};
  std::vector<rank_range> ranks{};  // In the last round that has started.
  bool is_leader = false;
  bool is_asker = false;
  bool has_finished = false;
  refusal_reason why{};  // It is missing, leaving or stopping.
  std::optional<end_warning> warning{};
  std::optional<leaving> left{};          // If a missing host has said that it leaves.
  std::vector<std::string> other_jobs{};  // Those of its tasks that have no rank.
  std::string fault{};  // Why it is set aside, or would be if the job could do without it.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.name);
    field(2, x.address);
    field(3, x.part);
    field(4, x.ranks);
    field(5, x.is_leader);
    field(6, x.is_asker);
    field(7, x.has_finished);
    field(8, x.why);
    field(9, x.warning);
    field(10, x.left);
    field(11, x.other_jobs);
    field(12, x.fault);
  }
};

enum class job_phase : std::uint32_t { meeting = 0, running = 1, stopping = 2, ending = 3 };

/// All that a leader knows of a job.
struct job_view {
  job_phase phase{};
  std::uint64_t round = 0;  // The last that has started.
  contact coordinator{};    // Rank 0's host in that round, and the port that it had free.
  payload notes{};
  std::vector<host_view> hosts{};
  std::optional<status> waiting{};
  duration running_for{};
  std::vector<std::string> troubles{};  // Of the last stop, from a few hosts' `ready`.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.phase);
    field(2, x.round);
    field(3, x.coordinator);
    field(4, x.notes);
    field(5, x.hosts);
    field(6, x.waiting);
    field(7, x.running_for);
    field(8, x.troubles);
  }
};

enum class request_kind : std::uint32_t { status = 0, stop = 1, restart = 2, drain = 3 };

/// Member: somebody on my host asks this. It is said to each leader until one has answered.
struct control_request {
  static constexpr std::uint32_t number = 30;

  std::uint64_t ticket = 0;
  request_kind kind{};
  std::string host{};  // The one to drain; empty for the asker.
  // Its agent, once a leader has found that. A replacement at the same address must stay.
  incarnation target = 0;
  bool target_leaves = false;  // It has said so to a leader.
  bool must_go_on = false;     // No drain may leave the job with too few hosts.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.ticket);
    field(2, x.kind);
    field(3, x.host);
    field(4, x.target);
    field(5, x.target_leaves);
    field(6, x.must_go_on);
  }
};

enum class request_outcome : std::uint32_t {
  unsupported = 0,
  done = 1,
  target_found = 2,   // Another reply follows.
  target_leaves = 3,  // Likewise.
  target_is_asker = 4,
  target_unknown = 5,
  target_missing = 6,
  target_is_needed = 7,
  no_leader = 8,  // A member finds this for itself.
};

/// Leader: this has come of your request.
struct control_reply {
  static constexpr std::uint32_t number = 31;

  std::uint64_t ticket = 0;
  request_outcome outcome{};
  incarnation target = 0;
  std::optional<job_view> view{};
  // After `stop`: the hosts that could not be told, and whether they are enough for a round.
  member_group untold{};
  bool may_go_on = false;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.ticket);
    field(2, x.outcome);
    field(3, x.target);
    field(4, x.view);
    field(5, x.untold);
    field(6, x.may_go_on);
  }
};

/// Leader: leave the job now.
struct release {
  static constexpr std::uint32_t number = 32;

  leaving why{};
  member_name asker{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.why);
    field(2, x.asker);
  }
};

/// Leader: I have lost a host, and no `stop` says so.
struct host_loss {
  static constexpr std::uint32_t number = 33;

  stop what{};
  bool is_spare = false;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.what);
    field(2, x.is_spare);
  }
};

}  // namespace roster::detail::protocol
