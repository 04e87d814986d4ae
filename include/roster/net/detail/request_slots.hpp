#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <roster/net/transport.hpp>

namespace roster::detail {

/// Numbered requests that are made again and again. Unlike those of a batch, a slow one stays in
/// flight from one turn to the next, and so holds up no other.
class request_slots {
 public:
  struct outcome {
    result<net::response> reply;
    clock::time_point asked_at;
  };

  request_slots(net::any_transport transport, std::size_t count)
      : transport_{std::move(transport)}, slots_{std::make_shared<std::vector<slot>>(count)} {}

  request_slots(const request_slots&) = delete;
  request_slots& operator=(const request_slots&) = delete;

  ~request_slots() {
    abandon_.cancel();
    if (any_in_flight()) transport_.poll(clock::now());
  }

  /// Does nothing until the slot's last outcome has been taken.
  void send(std::size_t number, net::request wanted, const context& ctx) {
    slot& own = (*slots_)[number];
    if (own.in_flight || own.ended) return;
    own.in_flight = true;
    wanted.headers.push_back({"User-Agent", "roster"});
    wanted.reply_limit = longest_reply;
    transport_.start(std::move(wanted), ctx.with_timeout(time_limit).with_cancellation(abandon_),
                     [slots = slots_, number, now = clock::now()](result<net::response> reply) {
                       (*slots)[number] = {false, outcome{std::move(reply), now}};
                     });
  }

  /// Waits a moment for what is in flight.
  void await(const context& ctx) {
    const context moment = ctx.with_timeout(patience);
    while (any_in_flight() && moment.may_continue()) {
      transport_.poll(std::min(from_now(cancellation_latency), moment.deadline()));
    }
  }

  std::optional<outcome> take(std::size_t number) {
    return std::exchange((*slots_)[number].ended, std::nullopt);
  }

 private:
  struct slot {
    bool in_flight = false;
    std::optional<outcome> ended;
  };

  static constexpr std::chrono::seconds time_limit{4};
  static constexpr std::chrono::milliseconds patience{300};
  static constexpr std::size_t longest_reply = std::size_t{1} << 20U;

  bool any_in_flight() const {
    return std::any_of(slots_->begin(), slots_->end(),
                       [](const slot& each) { return each.in_flight; });
  }

  net::any_transport transport_;
  std::shared_ptr<std::vector<slot>> slots_;  // An abandoned request's handler may outlive this.
  cancellation abandon_;
};

}  // namespace roster::detail
