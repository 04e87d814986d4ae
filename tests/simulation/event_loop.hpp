#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "wiretap.hpp"

namespace simulation {

/// Drives each process's node as the real thread does: a batch of events, and then one tick.
class event_loop {
 public:
  event_loop(environment& around, std::function<void(process&, const protocol::notice&)> tell)
      : around_{around}, tell_{std::move(tell)} {
    around_.net.report = [this](process& who, socket_event event) {
      if (around_.longest_batch != duration{} || !who.is_alive())
        return post(who, std::move(event));
      who.inbox.emplace_back(std::move(event));
      serve(who);
    };
  }

  void post(process& who, input event) {
    if (!who.is_alive()) return;
    who.inbox.push_back(std::move(event));
    if (who.inbox.size() > 1) return;
    time_.after(time_.up_to(around_.longest_batch), [this, &who] { serve(who); });
  }

  void post_after(process& who, duration pause, errand work) {
    time_.after(pause, [this, &who, work = std::move(work)] { post(who, work); });
  }

  void serve(process& who) {
    if (!who.is_alive() || who.stalled) return;
    batch_.swap(who.inbox);
    for (const input& each : batch_) {
      std::visit([&](const auto& event) { this->take(who, event); }, each);
    }
    batch_.clear();
    tick(who);
  }

  /// As at SIGSTOP. Its workers run on, and its kernel takes calls and bytes.
  void stall(process& victim, duration pause) {
    if (std::exchange(victim.stalled, true)) return;
    around_.trace(victim, "stalls");
    time_.after(pause, [this, &victim] { resume(victim); });
  }

  void resume(process& who) {
    if (!std::exchange(who.stalled, false) || !who.is_alive()) return;
    around_.trace(who, "resumes");
    // It may have been stopped between its poll and its tick.
    if (time_.one_in(2)) tick(who);
    serve(who);
  }

  /// Has a process take a lower port once one is free, and its node agrees.
  void move_down(process& who) {
    if (std::exchange(who.wants_to_move, true)) return;
    const duration pause = protocol::timing::move_down_pause(0, who.member->is_in_round());
    post_after(who, pause, [this, &who](time_point now) {
      who.wants_to_move = false;
      const std::uint16_t lowest = who.home->lowest_free_port();
      if (lowest > who.port_offset) return;
      if (!who.member->may_move(now)) return move_down(who);
      who.home->listeners.erase(who.port_offset);
      who.home->listeners[who.port_offset = lowest] = &who;
      who.member->moved(lowest, now);
      around_.trace(who, "moves to a lower port");
      for (const auto& [offset, other] : who.home->listeners) move_down(*other);
    });
  }

 private:
  void tick(process& who) {
    const time_point now = who.clock(time_.now());
    protocol::outbox& out = who.member->out;
    who.member->tick(now);
    for (const protocol::action& step : out.actions) perform(who, step);
    out.actions.clear();
    frames_.clear();
    for (const protocol::notice& news : out.notices) tell_(who, news);
    out.notices.clear();
    const time_point next = who.member->next_tick(now);
    if (next == protocol::never) return;
    const duration due = time_.now() + who.true_length(roster::detail::time_left(now, next));
    if (due >= who.wakes_at && who.wakes_at > time_.now()) return;
    who.wakes_at = due;
    time_.after(due - time_.now(), [this, &who] {
      if (who.wakes_at == time_.now()) serve(who);
    });
  }

  void perform(process& who, const protocol::action& step) {
    using kind = protocol::action::kind;
    network& net = around_.net;
    if (step.what == kind::dial) return net.dial(who, step.link, step.to);
    if (step.what == kind::hang_up) return net.close(who, step.link);
    if (around_.job.undone == sabotage::no_accept_step) {
      if (std::holds_alternative<protocol::accept>(*step.said)) return;
      if (const auto* asked = std::get_if<protocol::propose>(&*step.said)) {
        const auto yes = protocol::outbox::share(protocol::accept{asked->list->head.id.number});
        post(who, socket_event{socket_event::kind::message, step.link, yes});
      }
    }
    tap_.sent(who, step.link, *step.said);
    net.send(who, step.link, frame_of(step.said));
  }

  // Where bytes count, a message also goes through the codec.
  frame frame_of(const protocol::shared_message& said) {
    if (!around_.counts_bytes) return {said};
    frame& made = frames_[said];
    if (!made.said) {
      const std::string bytes = protocol::encode(*said);
      const auto read = protocol::decode(bytes);
      around_.checks.require(read.has_value(), "a message can be read");
      made = {read ? protocol::outbox::share(*read) : said, 4 + bytes.size()};
    }
    return made;
  }

  void take(process& who, const errand& work) { work(who.clock(time_.now())); }

  void take(process& who, const socket_event& event) {
    using kind = socket_event::kind;
    const time_point now = who.clock(time_.now());
    if (who.links.count(event.link) == 0) return;
    if (event.what == kind::connected) return who.member->connected(event.link);
    if (event.what == kind::bytes) return who.member->heard(event.link, now);
    if (event.what == kind::ended) {
      who.links.erase(event.link);
      if (event.is_in_order || around_.job.undone == sabotage::no_telling_resets_apart)
        who.member->ended_in_order(event.link);
      return who.member->closed(event.link, event.why, now);
    }
    protocol::message said = *event.said;
    if (around_.job.undone == sabotage::no_order_of_leaders) {
      // Whoever has called first then looks best.
      if (auto* beat = std::get_if<protocol::heartbeat>(&said)) beat->from.running = true;
      if (auto* asked = std::get_if<protocol::invite>(&said)) asked->from.term = --forged_term_;
    }
    if (around_.job.undone == sabotage::no_memory_of_success) {
      auto* member = std::get_if<protocol::invite_ok>(&said);
      if (member != nullptr && member->started) member->started->finished = false;
    }
    tap_.received(who, event.link, said);
    who.member->receive(event.link, std::move(said), now);
  }

  environment& around_;
  timeline& time_ = around_.time;
  wiretap tap_{around_};
  std::function<void(process&, const protocol::notice&)> tell_;
  std::vector<input> batch_;
  std::map<protocol::shared_message, frame> frames_;  // Of this tick, in which many get the same.
  std::uint64_t forged_term_ = 1U << 30U;
};

}  // namespace simulation
