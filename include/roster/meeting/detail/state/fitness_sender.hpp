#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <roster/meeting/detail/state/leader_link.hpp>

namespace roster::detail::protocol {

/// Tells each leader whether this host may have a rank: what its check has found, and what an
/// earlier leader has blamed it for.
class fitness_sender {
 public:
  fitness_sender(const config& own, leader_link& link, outbox& out)
      : config_{own}, link_{link}, out_{out} {
    if (own.checks_host) result_.state = check_state::first;
  }

  /// `ticket` is that of a `check_due`, or 0 for a check that the program has made by itself.
  void set_result(std::uint64_t ticket, std::string fault, time_point now) {
    const check_result before = result_;
    if (ticket != 0 && ticket == ticket_) {
      result_.state = check_state::done;
    } else if (result_.state == check_state::first) {
      result_.state = check_state::due;
    }
    if (fault.empty()) {
      result_.fault.reset();
    } else {
      result_.fault = {std::move(fault), before.fault ? before.fault->since : stamp_of(now)};
    }
    if (result_.state != before.state || result_.fault || before.fault) link_.send(result_);
  }

  /// No result so far holds for the round after this one.
  void round_starts() {
    if (!config_.checks_host) return;
    ticket_ = 0;
    if (result_.state != check_state::done) return;
    result_.state = check_state::due;
    link_.send(result_);
  }

  /// The member has no work, and is in no round.
  void waits_for_round() {
    if (!config_.checks_host || ticket_ != 0) return;
    ticket_ = out_.new_ticket();
    out_.tell(check_due{ticket_});
  }

  void take(blame told, time_point now) {
    blamed_for_ = std::move(told.why);
    blamed_until_ = after(now, told.lasts);
  }

  /// Whether `repeat` has anything to say. A leader may act between any two messages.
  bool has_news(time_point now) const {
    return config_.checks_host || result_.fault || is_blamed(now);
  }

  /// To a new leader, before `ready`. It waits for the result, so that goes last.
  void repeat(time_point now) {
    if (is_blamed(now)) link_.send(blame{blamed_for_, time_left(now, blamed_until_)});
    if (has_news(now)) link_.send(result_);
  }

 private:
  bool is_blamed(time_point now) const { return blamed_for_ && now < blamed_until_; }

  const config& config_;
  leader_link& link_;
  outbox& out_;
  check_result result_;
  std::uint64_t ticket_ = 0;  // Of the check that counts for the next round.
  std::optional<aside_reason> blamed_for_;
  time_point blamed_until_ = long_ago;
};

}  // namespace roster::detail::protocol
