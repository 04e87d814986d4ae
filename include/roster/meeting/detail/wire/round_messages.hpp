#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <roster/meeting/detail/wire/proposal.hpp>
#include <roster/meeting/detail/wire/status.hpp>

// The messages that start a round, end it, and end the job.
namespace roster::detail::protocol {

/// Member: nothing of an earlier round runs here.
struct ready {
  static constexpr std::uint32_t number = 10;

  std::uint16_t tasks = 0;  // 0 leaves it to the source.
  std::uint16_t free_port = 0;
  std::vector<std::uint64_t> held{};  // The digests of lists on which a patch may build.
  std::string trouble{};  // What went wrong as its last work was stopped, in the program's words.
  payload endings{};      // How that work has ended, if its round has failed.
  duration pause{};       // That the program wants before the next round.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.tasks);
    field(2, x.free_port);
    field(3, x.held);
    field(4, x.trouble);
    field(5, x.endings);
    field(6, x.pause);
  }
};

/// Leader: these are your entries in the list that follows. A spare gets none. It is apart from the
/// list so that the list is the same bytes for all.
struct assignment {
  static constexpr std::uint32_t number = 11;

  positions own{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.own);
  }
};

/// Leader: will you start with this list, or stand by for it?
struct propose {
  static constexpr std::uint32_t number = 12;

  shared_patch list;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.list);
  }
};

/// Member: yes, and I follow nobody else until you commit or stop.
struct accept {
  static constexpr std::uint32_t number = 13;

  std::uint64_t round = 0;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.round);
  }
};

/// Leader: the round starts.
struct commit {
  static constexpr std::uint32_t number = 14;

  std::uint64_t round = 0;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.round);
  }
};

/// Leader: this list is running, and you take the place of a member that has gone.
struct readmit {
  static constexpr std::uint32_t number = 15;

  shared_patch list;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.list);
  }
};

/// Member: my work in the round has ended. Without a failure, it has succeeded.
struct report {
  static constexpr std::uint32_t number = 16;

  round_id round;
  std::optional<payload> failure{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.round);
    field(2, x.failure);
  }
};

enum class leave_reason : std::uint32_t { own = 0, drained = 1, notice = 2, job_stopped = 3 };

/// Member: I take part in no further round.
struct leaving {
  static constexpr std::uint32_t number = 17;

  leave_reason reason{};
  std::string notice{};  // The cause that its cloud gives.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.reason);
    field(2, x.notice);
  }
};

enum class stop_cause : std::uint32_t {
  unknown = 0,
  failed = 1,
  left = 2,
  gone = 3,
  silent = 4,
  grows = 5,
  lease_lost = 6,
  no_majority = 7,
  different_collectives = 8,
  too_many_bytes = 9,
  // A member finds these for itself.
  dropped = 10,
  out_of_step = 11,
  deadline_passed = 12,
  // Somebody on the host `who` has asked.
  stop_asked = 13,
  restart_asked = 14,
};

/// Leader: the proposal is withdrawn, or the round is over.
struct stop {
  static constexpr std::uint32_t number = 18;

  stop_cause cause{};
  member_name who{};
  payload failure{};
  std::size_t new_size = 0;
  std::string lease_error{};
  std::optional<open_collective> collective{};
  // With `different_collectives`, `who` has called this one, and `other` the open one.
  collective_kind called{};
  member_name other{};
  std::optional<leaving> left{};  // Why a host has left.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.cause);
    field(2, x.who);
    field(3, x.failure);
    field(4, x.new_size);
    field(5, x.lease_error);
    field(6, x.collective);
    field(7, x.called);
    field(8, x.other);
    field(9, x.left);
  }
};

/// Member: I was still alive when your `stop` came.
struct stop_ok {
  static constexpr std::uint32_t number = 19;

  template <class Self, class Field>
  static void fields(Self&, Field&) {}
};

/// Leader: the job is over; it has succeeded unless there is a failure.
struct job_result {
  static constexpr std::uint32_t number = 20;

  std::vector<round_id> rounds{};  // The last few.
  std::optional<payload> failure{};

  bool covers(const round_id& id) const {
    return std::count(rounds.begin(), rounds.end(), id) != 0;
  }

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.rounds);
    field(2, x.failure);
  }
};

/// Member: I have the result.
struct job_result_ok {
  static constexpr std::uint32_t number = 21;

  template <class Self, class Field>
  static void fields(Self&, Field&) {}
};

/// Leader: nobody needs to hear the result from you.
struct dismiss {
  static constexpr std::uint32_t number = 22;

  bool is_unrecorded = false;  // The leader could not reach the lease, so the member is to try.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.is_unrecorded);
  }
};

/// Leader: you will never start. The job has started without you, or has already succeeded.
struct turn_away {
  static constexpr std::uint32_t number = 23;

  std::string succeeded_at{};  // As the lease records it.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.succeeded_at);
  }
};

/// Member: my part of the next collective.
struct contribute {
  static constexpr std::uint32_t number = 24;

  collective_kind kind{};
  payload part{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.kind);
    field(2, x.part);
  }
};

/// Leader: the parts, end to end.
struct gathered {
  static constexpr std::uint32_t number = 25;

  payload parts;
  std::vector<std::uint32_t> sizes{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.parts);
    field(2, x.sizes);
  }
};

}  // namespace roster::detail::protocol
