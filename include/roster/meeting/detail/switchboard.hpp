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
#include <utility>
#include <vector>

#include <roster/meeting/detail/connection.hpp>
#include <roster/meeting/detail/doorway.hpp>
#include <roster/meeting/detail/participant.hpp>

namespace roster::detail::protocol {

/// Carries a participant's actions to sockets, and what happens there back to it.
class switchboard {
 public:
  switchboard(participant& member, doorway door, any_signer signer)
      : member_{member}, door_{std::move(door)}, signer_{std::move(signer)} {}

  /// Does all that the participant has asked for.
  void perform(time_point now) {
    shared_message encoded_from;
    std::shared_ptr<const std::string> encoded;
    for (action& step : std::exchange(member_.out.actions, {})) {
      if (step.what == action::kind::dial) {
        links_.try_emplace(step.link, new_channel(channel::side::caller), std::move(step.host),
                           step.port);
        continue;
      }
      const auto found = links_.find(step.link);
      if (found == links_.end() || found->second.has_hung_up()) continue;
      if (step.what == action::kind::hang_up) {
        hang_up(found->second, now);
        continue;
      }
      if (step.said != encoded_from) {
        encoded_from = std::move(step.said);
        encoded = std::make_shared<const std::string>(encode(*encoded_from));
      }
      found->second.frames.send(encoded);
    }
  }

  /// Waits for events, at most `until`, and passes them on. Returns whether `wake` is readable.
  bool wait(const descriptor& wake, time_point until) {
    time_point now = clock::now();
    until = std::min({until, advance_links(now), move_down(now)});
    const bool accepts = now >= accepts_at_;
    if (!accepts) until = std::min(until, accepts_at_);

    std::vector<pollfd> polled{{wake.get(), POLLIN, 0},
                               {accepts ? door_.socket().get() : -1, POLLIN, 0}};
    std::vector<std::pair<const link_id, connection>*> entries;
    for (auto& entry : links_) {
      // poll refuses more entries than there may be descriptors, even unused ones.
      if (entry.second.interest().fd < 0) continue;
      polled.push_back(entry.second.interest());
      entries.push_back(&entry);
    }
    const auto pause = std::min<duration>(time_left(now, until), std::chrono::hours{1});
    ::poll(polled.data(), polled.size(),
           static_cast<int>(std::chrono::ceil<milliseconds>(pause).count()));

    now = clock::now();
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const short events = polled[i + 2].revents;
      if (events != 0) take_events(entries[i]->first, entries[i]->second, events, now);
    }
    if (polled[1].revents != 0) accept_calls(now);
    return polled[0].revents != 0;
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

  void take_calls_again() {
    links_.clear();
    accepts_at_ = {};
  }

  const descriptor& door() const { return door_.socket(); }

  /// Whether a call has failed because no descriptor was free, and no stranger's link could be
  /// closed to free one.
  bool is_out_of_descriptors() { return std::exchange(out_of_descriptors_, false); }

 private:
  static constexpr std::size_t most_strangers = 64;

  void hang_up(connection& each, time_point now) const {
    each.hang_up(member_.own_rules().heartbeat_timeout, now);
  }

  channel new_channel(channel::side own) {
    std::string nonce(channel::nonce_bytes, '\0');
    // getentropy has already worked once in this process, and a nonce that repeats would let frames
    // be replayed.
    if (signer_ && ::getentropy(nonce.data(), nonce.size()) != 0) std::abort();
    return {own, signer_, nonce};
  }

  time_point advance_links(time_point now) {
    names_.tick(now);
    time_point next = never;
    bool lacked_descriptor = false;
    for (auto entry = links_.begin(); entry != links_.end();) {
      connection& each = entry->second;
      each.advance(names_, now);
      const auto ending = each.ending();
      if (!ending) {
        next = std::min(next, each.is_looking_up() ? after(now, milliseconds{2}) : each.due());
        ++entry;
        continue;
      }
      lacked_descriptor = lacked_descriptor || each.lacked_descriptor();
      if (!each.has_hung_up()) member_.closed(entry->first, *ending, now);
      entry = links_.erase(entry);
      next = now;
    }
    if (lacked_descriptor && !drop_strangers_down_to(0)) out_of_descriptors_ = true;
    return next;
  }

  void take_events(link_id link, connection& each, short events, time_point now) {
    if (each.take_events(events, now)) member_.connected(link);
    // One block from each in turn, so that no flood keeps the others waiting.
    if ((events & ~POLLOUT) == 0 || !each.read()) return;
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

  void accept_calls(time_point now) {
    // Fewer than may stay, so that each is read at least once before others push it out.
    for (std::size_t taken = 0; taken < most_strangers / 8; ++taken) {
      descriptor socket = accept_from(door_.socket());
      if (!socket && errno == EAGAIN) return;
      if (!socket) {
        if (!drop_strangers_down_to(0)) accepts_at_ = after(now, milliseconds{100});
        return;
      }
      drop_strangers_down_to(most_strangers - 1);
      last_taken_ += 2;
      links_.try_emplace(last_taken_, new_channel(channel::side::called), std::move(socket), now);
    }
  }

  // The oldest go first, and those that have not even greeted before the rest.
  bool drop_strangers_down_to(std::size_t most) {
    std::vector<std::pair<bool, link_id>> strangers;
    for (const auto& [link, each] : links_) {
      const bool is_leader = each.frames.proven() && !each.has_hung_up();
      if (!is_outgoing(link) && !is_leader) strangers.emplace_back(each.frames.greeted(), link);
    }
    std::sort(strangers.begin(), strangers.end());
    for (std::size_t i = 0; i + most < strangers.size(); ++i) links_.erase(strangers[i].second);
    return strangers.size() > most;
  }

  time_point move_down(time_point now) {
    if (door_.door() == 0 || !member_.may_move() || accepts_at_ == never) return never;
    if (now >= moves_at_) {
      // A call that came through the old door would be answered from the new one.
      if (door_.move_down()) drop_strangers_down_to(0);
      // Each try costs a system call for each door below.
      moves_at_ = after(now, milliseconds{200} * (1 + door_.door() / 16));
    }
    return moves_at_;
  }

  participant& member_;
  doorway door_;
  const any_signer signer_;
  name_cache names_;
  std::map<link_id, connection> links_;
  link_id last_taken_ = 1;
  time_point accepts_at_{};
  time_point moves_at_{};
  bool out_of_descriptors_ = false;
};

}  // namespace roster::detail::protocol
