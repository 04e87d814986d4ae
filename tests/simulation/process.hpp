#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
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
  std::size_t starts = 0;

  std::uint16_t lowest_free_port() const {
    std::uint16_t offset = 0;
    while (listeners.count(offset) != 0) ++offset;
    return offset;
  }
};

/// Whose process it is. All three kinds have the same run id.
enum class owner { us, other_command, stranger };

/// A list that a leader has proposed, and what processes have done with it.
struct round {
  std::uint64_t number = 0;
  const process* leader = nullptr;
  std::vector<const process*> members{};  ///< In rank order.
  protocol::shared_entries entries{};     ///< As the first to start has them.
  const round* follows = nullptr;         ///< The last round of those who are not new in it.
  std::uint32_t restarts = 0;
  std::size_t asked_at_first = 0;  ///< With the spares.
  std::size_t asked = 0;           ///< With those that came later too.

  std::set<const process*> accepted{};
  std::size_t commit_order = 0;  ///< Among the rounds that have been committed, from 1.
  std::size_t listed = 0;
  std::size_t starts = 0;
  std::size_t finished = 0;
  duration finished_at{};
  bool failed = false;

  protocol::round_id id() const;

  bool has(const process& member) const {
    return std::find(members.begin(), members.end(), &member) != members.end();
  }

  bool has_succeeded() const { return finished == members.size(); }
};

enum class job_end { succeeded, failed };

/// What a socket tells its process.
struct socket_event {
  enum class kind { connected, bytes, message, ended };

  kind what;
  protocol::link_id link;
  protocol::shared_message said{};
  protocol::refusal_reason why{};
  bool is_in_order = false;  ///< It was closed, and not reset.
};

using errand = std::function<void(time_point now)>;
using input = std::variant<socket_event, errand>;

/// The real protocol, with a clock of its own and with workers that are only a flag.
struct process {
  std::size_t number = 0;
  std::string name;  ///< Its host's address, and a tick for each process before it there.
  owner whose = owner::us;
  host* home = nullptr;
  std::uint16_t port_offset = 0;
  std::uint64_t id = 0;
  std::unique_ptr<protocol::node> member;  ///< Null once it has ended.

  duration clock_offset{};
  duration::rep clock_rate = 1000;  ///< In thousandths.
  duration wakes_at = duration::max();
  bool stalled = false;
  std::vector<input> inbox;  ///< The next batch.
  bool wants_listing = false;
  std::size_t listings_made = 0;
  bool wants_to_move = false;
  duration lease_is_free_at{};

  std::map<protocol::link_id, std::shared_ptr<connection>> links;
  protocol::link_id last_accepted_link = 1;
  process* leader = nullptr;  ///< The last that it has followed.
  std::size_t bytes_sent = 0;

  bool was_offered_a_list = false;
  std::uint64_t highest_accepted = 0;
  round* running = nullptr;  ///< The last that it has started.
  std::size_t rank = 0;      ///< In that.
  bool has_workers = false;
  bool stopping = false;
  std::optional<duration> stops_in;  ///< If its workers take longer than the others.
  bool leaving = false;
  bool exiting = false;
  bool has_gathered = false;
  std::optional<job_end> told;
  std::optional<protocol::leave_reason> released;

  // Its reaper's.
  time_point deadline = protocol::never;
  duration reaper_wakes_at = duration::max();
  bool was_reaped = false;
  std::optional<protocol::last_words> farewell;

  bool is_alive() const { return member != nullptr; }

  time_point clock(duration now) const {
    return time_point{clock_offset + now + now / 1000 * (clock_rate - 1000)};
  }

  /// How long a wait by its clock really takes. It is a little late, as timers are.
  duration true_length(duration by_own_clock) const {
    return by_own_clock / clock_rate * 1000 + std::chrono::microseconds{5};
  }
};

inline protocol::round_id round::id() const {
  return {number, leader->id};
}

}  // namespace simulation
