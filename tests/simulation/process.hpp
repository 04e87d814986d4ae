#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "timeline.hpp"

namespace simulation {

struct process;
struct wire;

using agreed_list = std::shared_ptr<const protocol::proposal>;

/// An address on the network. A replacement may take it over.
struct host {
  std::string address;
  bool up = false;
  int side = 0;       ///< Hosts reach only those on their own side.
  bool deaf = false;  ///< Its packets get out, but none gets in.
  std::map<std::uint16_t, process*> doors{};
};

/// The real protocol, with a clock of its own and with workers that are only a flag.
struct process {
  std::size_t number = 0;
  host* home = nullptr;
  std::uint16_t door = 0;
  protocol::incarnation self = 0;
  std::unique_ptr<protocol::participant> member;  ///< Null once it has ended.

  duration clock_offset{};
  duration::rep clock_rate = 1000;  ///< In thousandths.
  duration wakes_at = duration::max();

  std::map<protocol::link_id, std::shared_ptr<wire>> links;
  protocol::link_id last_taken = 1;
  protocol::link_id leaders_link = 0;
  std::size_t bytes_sent = 0;

  agreed_list offered;  ///< The last proposal that has reached it.
  agreed_list running;  ///< The last that it has started.
  bool has_workers = false;
  bool stopping = false;
  bool leaving = false;
  std::optional<protocol::verdict> told;

  time_point clock(duration now) const {
    return time_point{clock_offset + now + now / 1000 * (clock_rate - 1000)};
  }
};

}  // namespace simulation
