#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include <roster/error.hpp>
#include <roster/meeting/detail/proposal.hpp>

// What a leader and a member say to each other. A change to any of it needs a new `version`.
namespace roster::detail::protocol {

inline constexpr std::uint8_t version = 2;

/// Why a member is not with a leader. If two reasons apply, the later one in this list is the more
/// informative.
enum class absence : std::uint8_t {
  untried,
  probed,
  closed,
  taken,  // The process has been called at another address.
  refused,
  silent,
  mute,  // It takes the connection, and says nothing.
  unknown_name,
  leaving,
  led_by_another,
  in_later_round,  // It has been in a round of which the leader does not know.
  not_roster,
  elsewhere,  // The process is a task that is not at this address.
  another_list,
  other_settings,
  another_job,
  another_secret,
  another_version,
  concluded,
  running,
};

/// Orders leaders: the greater one wins.
struct ballot {
  bool running = false;
  std::uint64_t round = 0;
  bool preferred = false;
  incarnation leader = 0;

  friend bool operator<(const ballot& a, const ballot& b) { return fields(a) < fields(b); }

  template <class Self>
  static auto fields(Self& x) -> decltype(std::tie(x.running, x.round, x.preferred, x.leader)) {
    return std::tie(x.running, x.round, x.preferred, x.leader);
  }
};

/// A user's bytes, which are not text and must not be printed.
struct payload {
  std::string bytes;
};

/// The worker whose failure ended a round.
struct worker_failure {
  std::string worker;
  std::string host;
  std::int32_t status = 0;  // As a shell gives it.
  std::string ending;
  std::string last_lines;

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.worker, x.host, x.status, x.ending, x.last_lines);
  }
};

/// A place at the host that is called.
struct offer {
  std::string job;
  std::int32_t index = 0;
  std::size_t position = 0;  // In the whole listing.
  std::uint16_t port = 0;

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.job, x.index, x.position, x.port);
  }
};

/// Leader: follow me. With `probe` it is only looking for itself.
struct call {
  std::uint64_t job = 0;
  std::uint64_t settings = 0;
  ballot from;
  bool probe = false;
  std::string fingerprint;
  std::size_t listed = 0;
  std::string host;
  std::vector<offer> offers;
  std::vector<round_id> known_rounds{};  // The leader sees to it that these have ended.

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.job, x.settings, x.from, x.probe, x.fingerprint, x.listed, x.host, x.offers,
                    x.known_rounds);
  }
};

/// Member: I follow you, and must have this place if one is given.
struct present {
  incarnation who = 0;
  std::optional<offer> wanted{};

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.who, x.wanted);
  }
};

/// Leader: the job is over; it succeeded unless there is a failure.
struct verdict {
  round_id round;
  std::optional<worker_failure> failure{};

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.round, x.failure);
  }
};

/// Member: I do not follow you.
struct refusal {
  absence why = absence::closed;
  incarnation who = 0;
  bool has_workers = false;
  std::optional<verdict> ended{};

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.why, x.who, x.has_workers, x.ended);
  }
};

/// Member: nothing of an earlier round runs here.
struct join {
  std::uint64_t round = 0;  // The highest that it has accepted.
  bool has_run = false;
  bool leaving = false;
  std::uint16_t processes = 0;  // 0 leaves it to the source.
  std::uint16_t free_port = 0;

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.round, x.has_run, x.leaving, x.processes, x.free_port);
  }
};

/// Leader: will you start with this list?
struct propose {
  std::shared_ptr<const proposal> list;

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.list);
  }
};

/// Member: yes, and I follow nobody else until you commit or stop.
struct accept {
  std::uint64_t round = 0;

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.round);
  }
};

/// Leader: all have accepted.
struct commit {
  std::uint64_t round = 0;

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.round);
  }
};

/// Member: my part in the round is over. With neither failure nor `leaving`, it went well.
struct report {
  std::uint64_t round = 0;
  std::optional<worker_failure> failure{};
  bool leaving = false;

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.round, x.failure, x.leaving);
  }
};

/// Leader: the proposal is withdrawn, or the round is over.
struct stop {
  std::string why;
  std::optional<worker_failure> failure{};
  errc code = errc::unavailable;

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.why, x.failure, x.code);
  }
};

/// Leader: how far the meeting has come.
struct standing {
  std::size_t ready = 0;
  std::size_t wanted = 0;
  std::string summary{};
  std::string fingerprint{};
  bool running = false;
  bool pausing = false;  // Nobody is missing: the wait is the protocol's own, and has an end.

  friend bool operator==(const standing& a, const standing& b) { return fields(a) == fields(b); }

  template <class Self>
  static auto fields(Self& x)
      -> decltype(std::tie(x.ready, x.wanted, x.summary, x.fingerprint, x.running, x.pausing)) {
    return std::tie(x.ready, x.wanted, x.summary, x.fingerprint, x.running, x.pausing);
  }
};

enum class collective : std::uint8_t { barrier, broadcast, all_gather };

/// Member: my part of the next collective.
struct contribute {
  collective kind = collective::barrier;
  payload part{};

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.kind, x.part);
  }
};

/// Leader: the parts, end to end.
struct gathered {
  payload parts;
  std::vector<std::uint32_t> sizes;

  template <class Self>
  static auto fields(Self& x) {
    return std::tie(x.parts, x.sizes);
  }
};

/// Either: I am alive.
struct beat {};

/// Member: I have the verdict.
struct noted {};

/// Leader: everybody has the verdict.
struct dismiss {};

using message = std::variant<call, present, refusal, join, propose, accept, commit, report, stop,
                             standing, contribute, gathered, verdict, beat, noted, dismiss>;

/// One message may go to every member, and is then held and encoded once.
using shared_message = std::shared_ptr<const message>;

}  // namespace roster::detail::protocol
