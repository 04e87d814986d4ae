#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <roster/detail/hash.hpp>
#include <roster/detail/time.hpp>
#include <roster/ops/quorum.hpp>
#include <roster/task_id.hpp>

namespace roster::detail::protocol {

using std::chrono::milliseconds;
using std::chrono::seconds;

inline constexpr time_point never = time_point::max();

/// What a member knows of its own place before anyone has called it.
struct self_claim {
  std::optional<task_id> task{};
  std::size_t launcher_rank = 0;
  std::size_t launcher_size = 0;  // The rank counts only in a listing of this size.
  std::optional<std::size_t> local_rank{};
};

/// What a job that goes on in rounds adds.
struct round_rules {
  duration grace{};
  std::uint32_t max_restarts = 0;
  duration longest_backoff{};
  bool leased = false;
  std::uint16_t processes = 0;  // On this host; 0 leaves it to the source.
};

/// One member's settings.
struct rules {
  std::string run_id;
  std::uint16_t port = 0;
  std::vector<quorum> quorums;
  bool majority = true;
  duration settle{};
  std::optional<duration> interval;
  duration heartbeat_timeout{};
  duration longest_wait_to_lead = duration::max();
  bool preferred_leader = false;
  bool metered = false;
  self_claim claim;
  /// Whether members are hosts that meet again and again; else they are tasks that meet once.
  bool in_rounds = false;
  round_rules rounds;

  duration beat_interval() const { return heartbeat_timeout / 5; }

  /// When a member that was heard `now` will count as silent. A process that has been suspended
  /// must not conclude that it has gone itself.
  time_point silent_at(time_point now, bool is_self) const {
    return is_self ? never : after(now, heartbeat_timeout);
  }

  /// How long a host that is cut off may run on. Its leader may take one timeout to notice a loss
  /// and then die, the host another to notice that, and its workers have their grace. The rest is
  /// for clocks that drift.
  duration longest_run_on() const {
    const auto at_most = after(time_point{scaled(heartbeat_timeout, 2)}, rounds.grace);
    return scaled(at_most.time_since_epoch(), 1.05);
  }

  std::uint64_t job_digest() const {
    hash digest;
    digest.add_text(run_id);
    digest.add_number(in_rounds ? 1 : 0);
    return digest.value();
  }

  /// A digest of the settings that all members must share.
  std::uint64_t settings_digest() const {
    std::uint64_t ranges = 0;  // A sum, so that their order does not matter.
    for (const quorum& each : quorums) {
      if (each.basis != quorum::kind::range) continue;
      hash one;
      one.add_text(each.job);
      one.add_number(each.min);
      one.add_number(each.max);
      ranges += one.value();
    }
    hash digest;
    digest.add_number(ranges);
    digest.add_number((majority ? 1U : 0U) | (rounds.leased ? 2U : 0U));
    digest.add_number(rounds.max_restarts);
    for (const duration each : {heartbeat_timeout, rounds.grace}) {
      digest.add_number(static_cast<std::uint64_t>(std::chrono::floor<milliseconds>(each).count()));
    }
    return digest.value();
  }
};

}  // namespace roster::detail::protocol
