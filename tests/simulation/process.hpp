#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "timeline.hpp"

namespace simulation {

struct connection;
struct process;

/// An address on the network. A replacement may take it over.
struct host {
  std::string address;
  bool up = false;
  std::size_t sending = 0;                        ///< The connections that share its bandwidth.
  std::map<std::uint16_t, process*> listeners{};  ///< By offset from the meeting's port.
};

/// Whose process it is. All three kinds have the same run id.
enum class owner { us, other_command, stranger };

/// A list that a leader has proposed, and what processes have done with it.
struct round {
  std::uint64_t number = 0;
  const process* leader = nullptr;
  std::vector<const process*> members{};  ///< In rank order.
  std::vector<std::string> addresses{};   ///< Theirs.
  std::uint32_t restarts = 0;

  std::set<const process*> accepted{};
  std::size_t started = 0;
  std::size_t start_order = 0;  ///< Among the rounds that have started, from 1.
  std::size_t finished = 0;
  duration finished_at{};
  bool failed = false;

  /// The list's size for a process that is not in it.
  std::size_t rank_of(const process& member) const {
    std::size_t rank = 0;
    while (rank < members.size() && members[rank] != &member) ++rank;
    return rank;
  }

  bool has(const process& member) const { return rank_of(member) < members.size(); }
  bool has_succeeded() const { return finished == members.size(); }
};

enum class job_end { succeeded, failed };

/// The real protocol, with a clock of its own and with workers that are only a flag.
struct process {
  std::size_t number = 0;
  owner whose = owner::us;
  host* home = nullptr;
  std::uint16_t port_offset = 0;
  std::uint64_t id = 0;
  std::unique_ptr<protocol::participant> member;  ///< Null once it has ended.

  duration clock_offset{};
  duration::rep clock_rate = 1000;  ///< In thousandths.
  duration wakes_at = duration::max();
  bool stalled = false;
  std::vector<std::function<void(time_point)>> inbox;  ///< The next batch.

  std::map<protocol::link_id, std::shared_ptr<connection>> links;
  protocol::link_id last_accepted_link = 1;
  protocol::link_id leaders_link = 0;
  std::size_t bytes_sent = 0;
  std::size_t bytes_received = 0;

  round* offered = nullptr;  ///< The last proposal that has reached it.
  round* running = nullptr;  ///< The last that it has started.
  std::uint64_t highest_accepted = 0;
  bool has_workers = false;
  bool stopping = false;
  bool leaving = false;
  bool has_gathered = false;
  std::optional<job_end> told;

  bool is_alive() const { return member != nullptr; }

  time_point clock(duration now) const {
    return time_point{clock_offset + now + now / 1000 * (clock_rate - 1000)};
  }
};

}  // namespace simulation
