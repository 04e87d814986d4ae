#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>

#include <roster/meeting/detail/codec.hpp>

#include "process.hpp"

namespace simulation {

/// A TCP connection. Its end 0 has dialled.
struct wire {
  struct end {
    process* owner = nullptr;
    protocol::link_id link = 0;
    bool open = false;
    std::deque<protocol::shared_message> coming{};  ///< Null is the other end's close.
    bool on_its_way = false;
  };

  end ends[2];
  host* called = nullptr;
};

/// A step of the protocol that the network can undo, to show that the checks would notice.
enum class sabotage { none, no_accept_step, no_order_of_leaders };

/// Delivers in order, late or never. A lost packet is a delay, as TCP makes it one.
class network {
 public:
  static constexpr std::uint16_t first_port = 27100;

  network(timeline& time, sabotage broken) : time_{time}, broken_{broken} {}

  std::map<std::string, host> hosts;
  duration longest_delay = milliseconds{1};
  bool loses_packets = false;
  bool counts_bytes = false;
  std::size_t messages = 0;
  /// Called after anything has been handed to a process.
  std::function<void(process&)> woke;
  /// Called for each message that a process takes.
  std::function<void(process&, const protocol::message&)> delivering;

  void perform(process& actor, const protocol::action& step) {
    using kind = protocol::action::kind;
    if (step.what == kind::dial) return dial(actor, step);
    const auto found = actor.links.find(step.link);
    if (found == actor.links.end()) return;
    const std::shared_ptr<wire> line = found->second;
    const int own = protocol::is_outgoing(step.link) ? 0 : 1;
    if (step.what == kind::hang_up) return close(line, own);

    ++messages;
    if (counts_bytes) actor.bytes_sent += frame_bytes(step.said);
    if (std::holds_alternative<protocol::present>(*step.said)) actor.leaders_link = step.link;
    if (broken_ == sabotage::no_accept_step) {
      if (std::holds_alternative<protocol::accept>(*step.said)) return;
      if (const auto* asked = std::get_if<protocol::propose>(&*step.said)) {
        send(line, own, protocol::outbox::share(protocol::accept{asked->list->round}));
      }
    }
    send(line, 1 - own, step.said);
  }

  /// As the kernel does for a process that ends, unless the whole host has vanished.
  void close_all(process& ended) {
    for (const auto& [link, line] : std::exchange(ended.links, {})) {
      const int own = protocol::is_outgoing(link) ? 0 : 1;
      line->ends[own].open = false;
      if (ended.home->up) send(line, 1 - own, nullptr);
    }
  }

  /// One end hears of a reset, as from a firewall that has forgotten the connection.
  void reset_one_link(process& victim) {
    if (victim.links.empty()) return;
    const auto chosen = static_cast<std::ptrdiff_t>(time_.below(victim.links.size()));
    const auto [link, line] = *std::next(victim.links.begin(), chosen);
    end_link(line->ends[protocol::is_outgoing(link) ? 0 : 1], protocol::absence::closed);
  }

 private:
  static constexpr milliseconds retransmission{200};

  static bool reaches(const host& from, const host& to) {
    return &from == &to || (from.side == to.side && to.up && !to.deaf);
  }

  duration delay() {
    const bool lost = loses_packets && time_.one_in(10);
    return std::chrono::microseconds{50} + time_.up_to(longest_delay) +
           (lost ? retransmission : duration{});
  }

  std::size_t frame_bytes(const protocol::shared_message& said) {
    if (said != measured_) measured_bytes_ = 4 + protocol::encode(*(measured_ = said)).size();
    return measured_bytes_;
  }

  void dial(process& caller, const protocol::action& step) {
    const auto line = std::make_shared<wire>();
    line->ends[0] = {&caller, step.link, true};
    line->called = &hosts.at(step.host);
    caller.links[step.link] = line;
    const auto door = static_cast<std::uint16_t>(step.port - first_port);
    time_.after(delay(), [this, line, door] { connect(line, door); });
  }

  void connect(const std::shared_ptr<wire>& line, std::uint16_t door) {
    wire::end& caller = line->ends[0];
    if (!caller.open) return;
    const host& from = *caller.owner->home;
    if (!reaches(from, *line->called) || !reaches(*line->called, from)) {
      return time_.after(seconds{1}, [this, line, door] { connect(line, door); });
    }
    const auto listener = line->called->doors.find(door);
    if (listener == line->called->doors.end()) return end_link(caller, protocol::absence::refused);
    wire::end& called = line->ends[1];
    called.owner = listener->second;
    called.link = called.owner->last_taken += 2;
    called.open = true;
    called.owner->links[called.link] = line;
    caller.owner->member->connected(caller.link);
    dispatch(line, 1, delay());
  }

  void close(const std::shared_ptr<wire>& line, int own) {
    line->ends[own].open = false;
    line->ends[own].owner->links.erase(line->ends[own].link);
    send(line, 1 - own, nullptr);
  }

  void end_link(wire::end& at, protocol::absence why) {
    if (!std::exchange(at.open, false)) return;
    at.owner->links.erase(at.link);
    at.owner->member->closed(at.link, why, at.owner->clock(time_.now()));
    woke(*at.owner);
  }

  void send(const std::shared_ptr<wire>& line, int to, protocol::shared_message said) {
    line->ends[to].coming.push_back(std::move(said));
    if (line->ends[1].owner != nullptr) dispatch(line, to, delay());
  }

  void dispatch(const std::shared_ptr<wire>& line, int to, duration pause) {
    wire::end& at = line->ends[to];
    if (at.coming.empty() || std::exchange(at.on_its_way, true)) return;
    time_.after(pause, [this, line, to] { arrive(line, to); });
  }

  void arrive(const std::shared_ptr<wire>& line, int to) {
    wire::end& at = line->ends[to];
    wire::end& from = line->ends[1 - to];
    at.on_its_way = false;
    if (!at.open && !from.open) return;
    if (!reaches(*from.owner->home, *at.owner->home)) {
      if (from.owner->home->up) dispatch(line, to, retransmission);
      return;
    }
    const protocol::shared_message said = std::move(at.coming.front());
    at.coming.pop_front();
    dispatch(line, to, time_.one_in(4) ? delay() : duration{});
    if (!at.open) return said ? send(line, 1 - to, nullptr) : void();
    if (!said) return end_link(at, protocol::absence::closed);
    deliver(*at.owner, at.link, *said);
  }

  void deliver(process& taker, protocol::link_id link, protocol::message said) {
    auto* asked = std::get_if<protocol::call>(&said);
    if (asked != nullptr && broken_ == sabotage::no_order_of_leaders) {
      // Whoever calls first then looks best.
      asked->from.preferred = taker.links.count(taker.leaders_link) == 0;
    }
    delivering(taker, said);
    taker.member->receive(link, std::move(said), taker.clock(time_.now()));
    woke(taker);
  }

  timeline& time_;
  sabotage broken_;
  protocol::shared_message measured_;
  std::size_t measured_bytes_ = 0;
};

}  // namespace simulation
