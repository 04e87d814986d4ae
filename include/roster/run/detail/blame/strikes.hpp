#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <roster/meeting/detail/state/config.hpp>
#include <roster/run/detail/agent/worker_failure.hpp>

namespace roster::detail {

/// Whom a job's last failures were blamed on. It travels in each round's notes.
struct strike_record {
  protocol::incarnation agent = 0;  // Of the last failure, if any was blamed.
  std::uint32_t count = 0;          // In a row, for that agent.
  std::optional<std::int32_t> rank{};
  std::int32_t status = 0;
  duration time{};                                 // Since 1970.
  bool follows_rank = false;                       // So no host is at fault.
  std::vector<protocol::incarnation> set_aside{};  // Once for each of the last occasions.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.agent);
    field(2, x.count);
    field(3, x.rank);
    field(4, x.status);
    field(5, x.time);
    field(6, x.follows_rank);
    field(7, x.set_aside);
  }
};

/// A failure is forgotten after this long, and a host is at first set aside for as long.
inline constexpr std::chrono::hours strike_lifetime{1};

/// Counts a failure against `agent`, which may be 0, and decides what becomes of that host.
inline void add_strike(strike_record& record, protocol::incarnation agent,
                       const worker_failure& failure, duration now,
                       protocol::failure_decision& decided) {
  constexpr std::size_t most_remembered = 32;
  if (now - record.time > strike_lifetime) record = {0, 0, {}, 0, {}, false, record.set_aside};
  const bool is_same_failure =
      failure.rank && failure.rank == record.rank && failure.status == record.status;
  if (record.count >= 2 && agent != record.agent && is_same_failure && !record.follows_rank) {
    record.follows_rank = true;
    decided.cleared = record.agent;
  }
  record.count = agent == 0 ? 0 : agent == record.agent ? record.count + 1 : 1;
  record.agent = agent;
  record.rank = failure.rank;
  record.status = failure.status;
  record.time = now;
  if (record.count < 2 || record.follows_rank) return;

  auto& before = record.set_aside;
  if (record.count == 2) before.push_back(agent);
  if (before.size() > most_remembered) before.erase(before.begin());
  decided.blamed = agent;
  decided.blamed_for =
      cat("it was blamed for ", record.count, " failures in a row; the last: ", describe(failure));
  // Each new try of a host that stays bad costs the job two restarts.
  decided.blame_lasts =
      grown(strike_lifetime, 4, std::count(before.begin(), before.end(), agent) - 1,
            std::chrono::hours{24 * 30});
}

}  // namespace roster::detail
