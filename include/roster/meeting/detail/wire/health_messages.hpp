#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <roster/meeting/detail/wire/election_messages.hpp>
#include <roster/meeting/detail/wire/status.hpp>

// The messages by which a job of hosts finds out what is wrong with it, and sets a host aside.
namespace roster::detail::protocol {

/// Why a host is set aside.
struct aside_reason {
  std::string text;  // In the program's words.
  stamp since = 0;   // It tells one occasion from the next.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.text);
    field(2, x.since);
  }
};

enum class check_state : std::uint32_t {
  done = 0,
  due = 1,    // Before the member's next round. Until then its last result stands.
  first = 2,  // It has no result yet.
};

/// Member: this is what my program's check of this host has found. With a fault I get no rank.
struct check_result {
  static constexpr std::uint32_t number = 34;

  check_state state{};
  std::optional<aside_reason> fault{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.state);
    field(2, x.fault);
  }
};

/// Leader: for this long you get a rank only if the job could not run otherwise. The member repeats
/// it to later leaders. Without a reason, the member is cleared.
struct blame {
  static constexpr std::uint32_t number = 35;

  std::optional<aside_reason> why{};
  duration lasts{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.why);
    field(2, x.lasts);
  }
};

/// Leader: this host is set aside. A member may be told of one occasion several times.
struct host_set_aside {
  static constexpr std::uint32_t number = 36;

  incarnation agent = 0;
  std::string host{};
  aside_reason why{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.agent);
    field(2, x.host);
    field(3, x.why);
  }
};

/// Leader: all work of the round that has failed has stopped, and this was the cause. It is empty
/// if the failure in `stop` stands.
struct verdict {
  static constexpr std::uint32_t number = 37;

  payload cause{};
  bool is_judged = false;  // Otherwise the member has made it up, since its leader has gone.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.cause);
    field(2, x.is_judged);
  }
};

/// Member: put this to the members of the running round. The leader passes it on with a ticket of
/// its own. With no `patience`, it goes to the spares too, and nobody answers.
struct survey {
  static constexpr std::uint32_t number = 38;

  std::uint64_t ticket = 0;
  payload question{};
  duration patience{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.ticket);
    field(2, x.question);
    field(3, x.patience);
  }
};

/// Member: this is my program's answer.
struct survey_answer {
  static constexpr std::uint32_t number = 39;

  std::uint64_t ticket = 0;
  payload answer{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.ticket);
    field(2, x.answer);
  }
};

/// Leader: these have answered your survey in time.
struct survey_result {
  static constexpr std::uint32_t number = 40;

  std::uint64_t ticket = 0;
  bool has_round = false;  // Otherwise none runs, and nobody was asked.
  std::vector<payload> answers{};
  member_group silent{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.ticket);
    field(2, x.has_round);
    field(3, x.answers);
    field(4, x.silent);
  }
};

}  // namespace roster::detail::protocol
