#pragma once

#include <poll.h>

#include <algorithm>
#include <list>
#include <memory>
#include <vector>

#include <roster/meeting/detail/io/connection.hpp>
#include <roster/meeting/detail/state/outbox.hpp>

namespace roster::detail::protocol {

/// Says a member's farewell for it, once it has ended and none of its work is left. It blocks until
/// the contacts have hung up, for `timing::farewell_patience` at most.
inline void say_farewell(const last_words& words, const any_signer& signer) {
  const auto body = std::make_shared<const frame_body>(encode(words.said), signer);
  std::list<connection> calls;
  for (const contact& each : words.to) {
    calls.emplace_back(new_codec(frame_codec::side::caller, signer), each).frames.send(body);
  }
  name_cache names;
  const time_point until = from_now(timing::farewell_patience);
  for (time_point now = clock::now(); now < until; now = clock::now()) {
    names.tick(now);
    for (connection& each : calls) each.advance(names, now);
    calls.remove_if([](const connection& each) { return each.ending() || each.frames.fault(); });
    if (calls.empty()) return;

    std::vector<pollfd> polled;
    time_point next = until;
    for (const connection& each : calls) {
      polled.push_back(each.interest());
      next = std::min(next, each.is_looking_up() ? after(now, timing::lookup_poll) : each.due());
    }
    poll_sockets(polled, next);
    auto events = polled.begin();
    for (connection& each : calls) {
      const short happened = (events++)->revents;
      if (happened == 0) continue;
      each.take_events(happened, now);
      // The greeting, which the frame has been waiting for.
      if (each.read()) each.frames.next();
    }
  }
}

}  // namespace roster::detail::protocol
