#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <roster/meeting/detail/state/outbox.hpp>
#include <roster/meeting/detail/state/timing.hpp>

namespace roster::detail::protocol {

/// Leaves a member's will with the contacts of its round, each on a connection of its own.
class will_sender {
 public:
  will_sender(const config& own, outbox& out) : refresh_{timing::will_refresh(own)}, out_{out} {}

  void set(const last_words& words, time_point now) {
    said_ = outbox::share(will{words.said});
    std::vector<holder> before = std::exchange(holders_, {});
    for (const contact& to : words.to) {
      if (to.who == words.said.who) continue;
      const auto is_it = [&to](const holder& each) { return each.at.who == to.who; };
      const auto known = std::find_if(before.begin(), before.end(), is_it);
      holder& added = holders_.emplace_back(holder{to, 0, now});
      if (known == before.end()) continue;
      added.link = std::exchange(known->link, 0);
      added.has_answered = known->has_answered;
    }
    for (const holder& each : before) {
      if (each.link == 0) continue;
      out_.send(each.link, will{});
      out_.hang_up(each.link);
    }
    tick(now);
  }

  /// Returns whether the link is that of a will.
  bool take_answer(link_id link) {
    const auto is_it = [link](const holder& each) { return each.link == link; };
    const auto found = std::find_if(holders_.begin(), holders_.end(), is_it);
    if (found != holders_.end()) found->has_answered = true;
    return found != holders_.end();
  }

  /// Whether anybody holds it, or there is nobody who could.
  bool is_held() const {
    const auto holds_it = [](const holder& each) { return each.has_answered; };
    return holders_.empty() || std::any_of(holders_.begin(), holders_.end(), holds_it);
  }

  /// A contact hangs up if it does not know the round yet.
  void closed(link_id link, time_point now) {
    for (holder& each : holders_) {
      if (each.link != link) continue;
      each.link = 0;
      each.has_answered = false;
      each.due = after(now, timing::redial_pause(each.failures++, refresh_));
    }
  }

  void tick(time_point now) {
    for (holder& each : holders_) {
      if (now < each.due) continue;
      if (each.link == 0) each.link = out_.dial(each.at);
      out_.send(each.link, said_);
      each.due = after(now, refresh_);
    }
  }

  time_point next_tick() const {
    time_point next = never;
    for (const holder& each : holders_) next = std::min(next, each.due);
    return next;
  }

 private:
  struct holder {
    contact at;
    link_id link;
    time_point due;
    bool has_answered = false;
    std::uint32_t failures = 0;
  };

  const duration refresh_;
  outbox& out_;
  shared_message said_;
  std::vector<holder> holders_;
};

}  // namespace roster::detail::protocol
