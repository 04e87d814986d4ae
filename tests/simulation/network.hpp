#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "firewall.hpp"

namespace simulation {

/// A message on its way, or the end of the stream if there is none.
struct frame {
  protocol::shared_message said{};
  std::size_t bytes_left = 0;
  bool is_reset = false;
};

/// A TCP connection. Its end 0 has dialled.
struct connection {
  struct end {
    process* holder = nullptr;
    protocol::link_id link = 0;
    bool open = false;
    std::list<frame> coming{};
    bool on_its_way = false;
  };

  end ends[2];
  host* called = nullptr;
};

/// Delivers in order, late or never. A lost packet is a delay, as TCP makes it one.
class network {
 public:
  static constexpr std::uint16_t first_port = 27100;

  explicit network(timeline& time) : filter{time}, time_{time} {}

  std::map<std::string, host> hosts;
  firewall filter;
  duration shortest_delay = std::chrono::microseconds{50};
  duration longest_delay = milliseconds{1};
  bool loses_packets = false;
  std::size_t bytes_a_second = 0;    ///< That a host can send; 0 is any number.
  bool keeps_strangers_out = false;  ///< As a secret does, in the greeting.
  std::size_t messages = 0;
  std::function<void(process&, socket_event)> report;

  void dial(process& caller, protocol::link_id link, const protocol::contact& to) {
    const auto line = std::make_shared<connection>();
    line->ends[0] = {&caller, link, true};
    line->called = &hosts.at(to.host);
    caller.links[link] = line;
    const auto offset = static_cast<std::uint16_t>(to.port - first_port);
    time_.after(delay(), [this, line, offset] { connect(line, offset); });
  }

  void send(process& sender, protocol::link_id link, frame sent) {
    const auto found = sender.links.find(link);
    if (found == sender.links.end() || !found->second->ends[side_of(link)].open) return;
    ++messages;
    sender.bytes_sent += sent.bytes_left;
    enqueue(found->second, 1 - side_of(link), std::move(sent));
  }

  void close(process& closer, protocol::link_id link) {
    const auto found = closer.links.extract(link);
    if (!found || !std::exchange(found.mapped()->ends[side_of(link)].open, false)) return;
    if (closer.home->up) enqueue(found.mapped(), 1 - side_of(link), {});
  }

  /// As the kernel does for a process that ends, unless the whole host has vanished.
  void close_all(process& ended) {
    while (!ended.links.empty()) close(ended, ended.links.begin()->first);
  }

  /// One end hears of a reset, as from a firewall that has forgotten the connection.
  void reset_one_link(process& victim) {
    if (victim.links.empty()) return;
    const auto chosen = static_cast<std::ptrdiff_t>(time_.below(victim.links.size()));
    const auto [link, line] = *std::next(victim.links.begin(), chosen);
    end_link(line->ends[side_of(link)], protocol::refusal_reason::closed);
  }

  /// Only the other ends hear of a reset, as from a proxy that has lost the victim's host.
  void reset_far_ends(const process& victim) {
    for (const auto& [link, line] : std::map{victim.links}) {
      connection::end& far = line->ends[1 - side_of(link)];
      if (far.holder != nullptr && far.holder->home != victim.home)
        end_link(far, protocol::refusal_reason::closed);
    }
  }

  /// The process at the other end, if one has taken the call.
  static process* peer_of(const process& one, protocol::link_id link) {
    const auto found = one.links.find(link);
    return found != one.links.end() ? found->second->ends[1 - side_of(link)].holder : nullptr;
  }

 private:
  using shared_connection = std::shared_ptr<connection>;

  static constexpr milliseconds retransmission{200};
  static constexpr std::size_t packet_bytes = 1460;

  static int side_of(protocol::link_id link) { return protocol::is_outgoing(link) ? 0 : 1; }

  duration delay() {
    const bool lost = loses_packets && time_.one_in(10);
    return shortest_delay + time_.up_to(longest_delay) + (lost ? retransmission : duration{});
  }

  void connect(const shared_connection& line, std::uint16_t offset) {
    connection::end& caller = line->ends[0];
    if (!caller.open) return;
    const passage way = filter.for_dial(*caller.holder->home, *line->called);
    if (way == passage::dropped) {
      return time_.after(seconds{1}, [this, line, offset] { connect(line, offset); });
    }
    const auto listener = line->called->listeners.find(offset);
    if (way == passage::rejected || listener == line->called->listeners.end()) {
      return end_link(caller, protocol::refusal_reason::refused);
    }
    process& taker = *listener->second;
    if (keeps_strangers_out &&
        (taker.whose == owner::stranger) != (caller.holder->whose == owner::stranger)) {
      return end_link(caller, protocol::refusal_reason::another_secret);
    }
    connection::end& called = line->ends[1];
    called.holder = &taker;
    called.link = taker.last_accepted_link += 2;
    called.open = true;
    taker.links[called.link] = line;
    dispatch(line, 1, delay());
    report(*caller.holder, {socket_event::kind::connected, caller.link});
  }

  void end_link(connection::end& at, protocol::refusal_reason why, bool is_in_order = false) {
    if (std::exchange(at.open, false))
      report(*at.holder, {socket_event::kind::ended, at.link, {}, why, is_in_order});
  }

  void enqueue(const shared_connection& line, int to, frame sent) {
    line->ends[to].coming.push_back(std::move(sent));
    if (line->ends[1].holder != nullptr) dispatch(line, to, delay());
  }

  void dispatch(const shared_connection& line, int to, duration pause) {
    connection::end& at = line->ends[to];
    if (at.coming.empty() || std::exchange(at.on_its_way, true)) return;
    const std::size_t sharers = ++line->ends[1 - to].holder->home->sending;
    if (bytes_a_second != 0) {
      const std::size_t bytes = std::min(at.coming.front().bytes_left, packet_bytes);
      pause += std::chrono::microseconds{1'000'000 * bytes * sharers / bytes_a_second};
    }
    time_.after(pause, [this, line, to] { arrive(line, to); });
  }

  void arrive(const shared_connection& line, int to) {
    connection::end& at = line->ends[to];
    connection::end& from = line->ends[1 - to];
    at.on_its_way = false;
    --from.holder->home->sending;
    if (!at.open && !from.open) return;
    const passage way = filter.between(*from.holder->home, *at.holder->home);
    if (way == passage::rejected) {
      at.coming.clear();
      return end_link(from, protocol::refusal_reason::closed);
    }
    if (way == passage::dropped) {
      if (from.holder->home->up) dispatch(line, to, retransmission);
      return;
    }
    frame& next = at.coming.front();
    const bool is_partial = bytes_a_second != 0 && next.bytes_left > packet_bytes && at.open;
    if (is_partial) {
      next.bytes_left -= packet_bytes;
      dispatch(line, to, {});
      return report(*at.holder, {socket_event::kind::bytes, at.link});
    }
    protocol::shared_message said = std::move(next.said);
    const bool is_reset = next.is_reset;
    at.coming.pop_front();
    dispatch(line, to, time_.one_in(4) ? delay() : duration{});
    if (!at.open) return said ? enqueue(line, 1 - to, {{}, 0, true}) : void();
    if (!said) return end_link(at, protocol::refusal_reason::closed, !is_reset);
    report(*at.holder, {socket_event::kind::message, at.link, std::move(said)});
  }

  timeline& time_;
};

}  // namespace simulation
