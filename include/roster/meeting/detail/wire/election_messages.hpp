#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <roster/meeting/detail/wire/proposal.hpp>
#include <roster/meeting/detail/wire/refusal_reason.hpp>
#include <roster/meeting/detail/wire/round_messages.hpp>

// The messages by which a member comes to follow a leader, and stays in touch with it.
namespace roster::detail::protocol {

/// Orders leaders: the greater one wins.
struct ballot {
  bool running = false;
  std::uint64_t term = 0;  // Rises when a leader gives way.
  std::uint64_t round = 0;
  bool preferred = false;
  incarnation leader = 0;

  friend bool operator<(const ballot& a, const ballot& b) {
    return std::tie(a.running, a.term, a.round, a.preferred, a.leader) <
           std::tie(b.running, b.term, b.round, b.preferred, b.leader);
  }

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.running);
    field(2, x.term);
    field(3, x.round);
    field(4, x.preferred);
    field(5, x.leader);
  }
};

/// Something that all members must give the same value. A name that only one side has is ignored.
struct setting {
  std::string name;
  std::uint64_t digest = 0;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.name);
    field(2, x.digest);
  }
};

/// An entry of the host that is called.
struct offer {
  std::string job;
  std::int32_t index = 0;    // As the source lists it.
  std::size_t position = 0;  // In the whole listing.
  std::uint16_t port = 0;
  std::uint64_t command = 0;  // What the job's other members run; 0 if not known.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.job);
    field(2, x.index);
    field(3, x.position);
    field(4, x.port);
    field(5, x.command);
  }
};

/// Leader: follow me. With `probe` it is only looking for itself.
struct invite {
  static constexpr std::uint32_t number = 1;

  std::uint64_t job = 0;
  std::vector<setting> settings{};
  ballot from{};
  bool probe = false;
  std::string fingerprint{};
  std::size_t listed = 0;  // Entries.
  std::string host{};      // As it was dialled.
  std::vector<offer> offers{};
  std::vector<round_id> known_rounds{};  // Their lists need not be sent.
  contact leader_at{};
  std::uint64_t token = 0;  // The leader gives it only to listed addresses.
  bool wants_list = false;  // Of the job that is running, to readmit members to it.

  bool knows(const round_id& id) const {
    return std::count(known_rounds.begin(), known_rounds.end(), id) != 0;
  }

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.job);
    field(2, x.settings);
    field(3, x.from);
    field(4, x.probe);
    field(5, x.fingerprint);
    field(6, x.listed);
    field(7, x.host);
    field(8, x.offers);
    field(9, x.known_rounds);
    field(10, x.leader_at);
    field(11, x.token);
    field(12, x.wants_list);
  }
};

/// What a member remembers of a round that it has accepted.
struct past_round {
  round_id id;
  positions own{};  // None for a spare.
  bool finished = false;
  std::size_t witnesses = 0;
  duration age{};       // Since the member was last in it.
  shared_patch list{};  // Unless the leader knows the round.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.id);
    field(2, x.own);
    field(3, x.finished);
    field(4, x.witnesses);
    field(5, x.age);
    field(6, x.list);
  }
};

/// A reading of the sender's clock, which only the sender can interpret; 0 for none.
using stamp = std::uint64_t;

/// Member: I follow you.
struct invite_ok {
  static constexpr std::uint32_t number = 2;

  incarnation who = 0;
  std::optional<offer> wanted{};  // None if any will do.
  std::uint64_t command = 0;      // 0 fits every command.
  std::uint64_t highest_round = 0;
  std::optional<past_round> started{};   // The last that it knows to have started.
  std::optional<past_round> accepted{};  // A later one, which may have started elsewhere.
  duration promised{};                   // What is left of its promises to other leaders.
  std::uint64_t lease_round = 0;         // With which it last held the lease.
  stamp sent = 0;
  std::uint64_t command_line = 0;  // See `config::command_line`.
  bool may_be_unfit = false;       // It counts for no rank until its `check_result` has come.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.who);
    field(2, x.wanted);
    field(3, x.command);
    field(4, x.highest_round);
    field(5, x.started);
    field(6, x.accepted);
    field(7, x.promised);
    field(8, x.lease_round);
    field(9, x.sent);
    field(10, x.command_line);
    field(11, x.may_be_unfit);
  }
};

/// Member: I do not follow you.
struct refusal {
  static constexpr std::uint32_t number = 3;

  refusal_reason why{};
  bool is_you = false;
  std::uint64_t term = 0;
  std::string setting{};               // With `other_settings`.
  std::optional<job_result> result{};  // With `concluded`, if the leader knows the round.
  bool has_work = false;               // Of this job, from some round.
  // With `running`, once the member has become its command.
  positions held{};
  bool was_readmitted = false;
  shared_patch list{};  // If it was wanted.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.why);
    field(2, x.is_you);
    field(3, x.term);
    field(4, x.setting);
    field(5, x.result);
    field(6, x.held);
    field(7, x.was_readmitted);
    field(8, x.list);
    field(9, x.has_work);
  }
};

/// Member, on a connection of its own to `invite::leader_at`: is this your token?
struct verify {
  static constexpr std::uint32_t number = 4;

  std::uint64_t token = 0;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.token);
  }
};

/// Leader: it is. Otherwise it hangs up.
struct verify_ok {
  static constexpr std::uint32_t number = 5;

  template <class Self, class Field>
  static void fields(Self&, Field&) {}
};

/// Leader: I am alive, and your work may run for `valid_for` from when you sent `echo`.
struct heartbeat {
  static constexpr std::uint32_t number = 6;

  ballot from{};
  stamp promise_at = 0;  // Set if the leader asks for a promise.
  stamp echo = 0;
  duration valid_for{};
  std::size_t witnesses = 0;  // Of the round that runs.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.from);
    field(2, x.promise_at);
    field(3, x.echo);
    field(4, x.valid_for);
    field(5, x.witnesses);
  }
};

/// Member: I am alive. With `promise_at`: I make any other leader wait for the deadlines you give.
struct heartbeat_ok {
  static constexpr std::uint32_t number = 7;

  stamp sent = 0;
  stamp promise_at = 0;
  std::optional<std::uint8_t> moved_to{};  // Its port's offset, from a task that has changed it.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.sent);
    field(2, x.promise_at);
    field(3, x.moved_to);
  }
};

/// Leader: I am stuck, so lead in my place.
struct take_over {
  static constexpr std::uint32_t number = 8;

  std::uint64_t term = 0;
  bool has_waited = false;  // A job has run for so long that you may ask for its list at once.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.term);
    field(2, x.has_waited);
  }
};

/// A member that has gone for good, or whoever passes its word on: none of its work is left.
struct farewell {
  static constexpr std::uint32_t number = 9;

  incarnation who = 0;
  std::vector<past_round> rounds{};
  bool has_left = false;  // In a will, which may overtake the member's `leaving`.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.who);
    field(2, x.rounds);
    field(3, x.has_left);
  }
};

/// A member, on a connection of its own: take this farewell as said if the connection is closed in
/// good order, as it is when a process ends. An empty one revokes it.
struct will {
  static constexpr std::uint32_t number = 27;

  farewell said{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.said);
  }
};

/// Contact: I hold it. This answers only the first will on a connection.
struct will_ok {
  static constexpr std::uint32_t number = 28;

  template <class Self, class Field>
  static void fields(Self&, Field&) {}
};

}  // namespace roster::detail::protocol
