#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <roster/meeting/detail/wire/proposal.hpp>
#include <roster/meeting/detail/wire/refusal_reason.hpp>

// How far a meeting has come, as data. `wording.hpp` makes the words.
namespace roster::detail::protocol {

/// A member, as a message names it.
struct member_name {
  std::string job{};  // Empty for a host whose ranks are not known.
  std::int32_t index = 0;
  std::string name{};
  std::string address{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.job);
    field(2, x.index);
    field(3, x.name);
    field(4, x.address);
  }
};

/// Some members, of which only the first few are named.
struct member_group {
  static constexpr std::size_t most_names = 10;

  std::size_t count = 0;
  std::vector<member_name> names{};

  /// `name()` is called only if there is room.
  template <class Name>
  void add(Name name) {
    if (++count <= most_names) names.push_back(name());
  }

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.count);
    field(2, x.names);
  }
};

/// Those who are missing for one reason.
struct absentees {
  refusal_reason why{};
  std::string setting{};  // The one that differs, with `other_settings`.
  member_group who{};
  std::string fault{};  // That of the first, with `set_aside`.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.why);
    field(2, x.setting);
    field(3, x.who);
    field(4, x.fault);
  }
};

/// Machines that the source lists in one state, such as `STAGING`.
struct pending_group {
  std::string state;
  member_group who{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.state);
    field(2, x.who);
  }
};

/// How many have come towards a bound.
struct tally {
  bound wanted;
  std::size_t ready = 0;

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.wanted);
    field(2, x.ready);
  }
};

enum class collective_kind : std::uint32_t {
  barrier = 0,
  broadcast = 1,
  all_gather = 2,
  finish = 3
};

/// A collective that some have called.
struct open_collective {
  collective_kind kind{};
  member_group late{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.kind);
    field(2, x.late);
  }
};

/// What holds a meeting up, apart from missing members.
enum class obstacle : std::uint32_t {
  none = 0,
  job_has_started = 1,
  list_has_shrunk = 2,
  settling = 3,
  lease = 4,
  last_round = 5,
  may_have_finished = 6,
  pause = 7,
};

/// Why a leader has not found its own process at a listed address.
enum class unlisted_as : std::uint32_t { listed = 0, unknown = 1, other_task = 2, displaced = 3 };

/// Leader: how far the meeting has come. With no tallies it is about a round that runs, or about
/// the source.
struct status {
  static constexpr std::uint32_t number = 26;

  std::uint64_t running_round = 0;
  std::optional<open_collective> collective{};
  std::vector<tally> tallies{};
  std::size_t listed = 0;
  std::size_t unlisted = 0;  // How many more the source would have to list.
  bool lacks_majority = false;
  std::vector<pending_group> pending{};
  std::vector<absentees> absent{};
  obstacle held_by{};
  bool pausing = false;  // Nobody is missing: the wait is the protocol's own, and has an end.
  std::string fingerprint{};
  // The words of outside systems.
  std::string source_error{};
  std::string lease_error{};
  // These are only for the leader's own process.
  unlisted_as self{};
  std::string origin{};
  std::string exclusion{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.running_round);
    field(2, x.collective);
    field(3, x.tallies);
    field(4, x.listed);
    field(5, x.unlisted);
    field(6, x.lacks_majority);
    field(7, x.pending);
    field(8, x.absent);
    field(9, x.held_by);
    field(10, x.pausing);
    field(11, x.fingerprint);
    field(12, x.source_error);
    field(13, x.lease_error);
  }
};

}  // namespace roster::detail::protocol
