#pragma once

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <iterator>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <roster/meeting/detail/io/connection.hpp>
#include <roster/meeting/detail/io/listener.hpp>
#include <roster/meeting/detail/state/node.hpp>

namespace roster::detail::protocol {

/// Carries a node's actions to sockets, and what happens there back to it.
class event_loop {
 public:
  event_loop(node& member, listener port, any_signer signer)
      : member_{member}, listener_{std::move(port)}, signer_{std::move(signer)} {}

  /// Does all that the node has asked for.
  void perform(time_point now) {
    // A message for many is encoded once, even if others come in between.
    std::map<shared_message, shared_body> encoded;
    for (action& step : std::exchange(member_.out.actions, {})) {
      if (step.what == action::kind::dial) {
        links_.try_emplace(step.link, new_codec(frame_codec::side::caller, signer_),
                           std::move(step.to));
        continue;
      }
      const auto found = links_.find(step.link);
      if (found == links_.end() || found->second.has_hung_up()) continue;
      if (step.what == action::kind::hang_up) {
        hang_up(found->second, now);
        continue;
      }
      shared_body& body = encoded[step.said];
      if (!body) body = std::make_shared<const frame_body>(encode(*step.said), signer_);
      found->second.frames.send(body);
    }
  }

  /// Waits for events, at most `until`, and passes them on. Returns whether `wake` is readable.
  bool wait(const descriptor& wake, time_point until) {
    const time_point now = clock::now();
    until = std::min({until, advance_links(now), move_down(now)});
    const bool accepts = now >= accepts_at_;
    if (!accepts) until = std::min(until, accepts_at_);

    std::vector<pollfd> polled;
    std::vector<std::pair<const link_id, connection>*> open;
    for (auto& each : links_) {
      // poll refuses more entries than there may be descriptors, even unused ones.
      if (each.second.interest().fd < 0) continue;
      polled.push_back(each.second.interest());
      open.push_back(&each);
    }
    const std::vector<descriptor>& ports = listener_.sockets();
    for (const descriptor& each : ports) polled.push_back({accepts ? each.get() : -1, POLLIN, 0});
    polled.push_back({wake.get(), POLLIN, 0});
    std::this_thread::sleep_until(
        std::min(until, after(polled_at_, timing::poll_pause(open.size()))));
    poll_sockets(polled, until);
    polled_at_ = clock::now();

    for (std::size_t i = 0; i < open.size(); ++i) {
      if (polled[i].revents != 0) take_events(open[i]->first, open[i]->second, polled[i].revents);
    }
    for (std::size_t i = 0; i < ports.size(); ++i) {
      if (polled[open.size() + i].revents == 0) continue;
      accept_calls(ports[i], polled_at_);
      drop_strangers_down_to(most_strangers());
    }
    return polled.back().revents != 0;
  }

  /// See `listener::move_to`.
  void listen_on(std::vector<std::string> ips) {
    listener_.move_to(std::move(ips));
    member_.moved(listener_.offset(), clock::now());
  }

  /// Takes no more calls, and ends every link once what was sent on it has been written.
  void hang_up_all(time_point now) {
    accepts_at_ = never;
    for (auto& [link, each] : links_) {
      if (!each.has_hung_up()) hang_up(each, now);
    }
  }

  /// Whether closing now could lose a message. A stranger's link holds none.
  bool has_words_in_flight() const {
    return std::any_of(links_.begin(), links_.end(), [](const auto& entry) {
      return entry.second.frames.proven() && !entry.second.ending();
    });
  }

  void close_links() { links_.clear(); }
  void take_calls_again() { accepts_at_ = {}; }

  const std::vector<descriptor>& ports() const { return listener_.sockets(); }

  /// Whether a call has failed because no descriptor was free, and no stranger's link could be
  /// closed to free one.
  bool is_out_of_descriptors() { return std::exchange(out_of_descriptors_, false); }

 private:
  // Each member that a leader calls may call back.
  std::size_t most_strangers() const { return 64 + std::min<std::size_t>(calls_made_, 512); }

  void hang_up(connection& each, time_point now) const {
    each.hang_up(member_.settings().heartbeat_timeout, now);
  }

  time_point advance_links(time_point now) {
    names_.tick(now);
    time_point next = never;
    bool lacked_descriptor = false;
    calls_made_ = 0;
    for (auto entry = links_.begin(); entry != links_.end();) {
      connection& each = entry->second;
      each.advance(names_, now);
      const auto ending = each.ending();
      if (!ending) {
        calls_made_ += is_outgoing(entry->first) ? 1 : 0;
        next = std::min(next, each.is_looking_up() ? after(now, timing::lookup_poll) : each.due());
        ++entry;
        continue;
      }
      lacked_descriptor = lacked_descriptor || each.lacked_descriptor();
      if (each.has_ended_in_order()) member_.ended_in_order(entry->first);
      if (!each.has_hung_up()) member_.closed(entry->first, *ending, now);
      entry = links_.erase(entry);
      next = now;
    }
    if (lacked_descriptor && !drop_strangers_down_to(0)) out_of_descriptors_ = true;
    return next;
  }

  void take_events(link_id link, connection& each, short events) {
    if (each.take_events(events, polled_at_)) member_.connected(link);
    // One block from each in turn, so that no flood keeps the others waiting.
    if ((events & ~POLLOUT) == 0 || !each.read()) return;
    // Deadlines rest on a message's having been sent before it is said to have come.
    const time_point now = clock::now();
    if (each.frames.proven()) member_.heard(link, now);
    while (auto said = each.frames.next()) {
      member_.receive(link, std::move(*said), now);
      // A caller's first message is answered before any more of its words count.
      if (is_hanging_up(link)) return;
    }
    if (const auto fault = each.frames.fault()) {
      member_.closed(link, *fault, now);
      hang_up(each, now);
    }
  }

  bool is_hanging_up(link_id link) const {
    const auto& steps = member_.out.actions;
    return !steps.empty() && steps.back().link == link &&
           steps.back().what == action::kind::hang_up;
  }

  void accept_calls(const descriptor& port, time_point now) {
    // Fewer than may stay, so that each is read at least once before others push it out.
    for (std::size_t taken = 0; taken < most_strangers() / 8; ++taken) {
      descriptor socket = accept_from(port);
      if (!socket && errno == EAGAIN) return;
      if (!socket) {
        if (!drop_strangers_down_to(0)) accepts_at_ = after(now, timing::accept_retry);
        return;
      }
      last_taken_ += 2;
      links_.try_emplace(last_taken_, new_codec(frame_codec::side::called, signer_),
                         std::move(socket), now);
    }
  }

  // The oldest go first, and those that have not even greeted before the rest.
  bool drop_strangers_down_to(std::size_t most) {
    std::vector<link_id> strangers;
    for (const bool has_greeted : {false, true}) {
      for (const auto& [link, each] : links_) {
        const bool is_known = is_outgoing(link) || (each.frames.proven() && !each.has_hung_up());
        if (!is_known && each.frames.greeted() == has_greeted) strangers.push_back(link);
      }
    }
    for (std::size_t i = 0; i + most < strangers.size(); ++i) links_.erase(strangers[i]);
    return strangers.size() > most;
  }

  time_point move_down(time_point now) {
    if (listener_.offset() == 0 || !member_.may_move(now) || accepts_at_ == never) return never;
    if (now >= moves_at_) {
      // A call that came to the old port would be answered from the new one.
      if (listener_.move_down()) drop_strangers_down_to(0);
      member_.moved(listener_.offset(), now);
      const bool is_idle = member_.is_in_round() && !member_.settings().single_round;
      moves_at_ = after(now, timing::move_down_pause(listener_.offset(), is_idle));
    }
    return moves_at_;
  }

  node& member_;
  listener listener_;
  const any_signer signer_;
  name_cache names_;
  std::map<link_id, connection> links_;
  link_id last_taken_ = 1;
  time_point accepts_at_{};
  time_point moves_at_{};
  time_point polled_at_{};
  std::size_t calls_made_ = 0;
  bool out_of_descriptors_ = false;
};

}  // namespace roster::detail::protocol
