#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <roster/meeting/detail/state/outbox.hpp>
#include <roster/meeting/detail/state/timing.hpp>

namespace roster::detail::protocol {

/// A leader's hold on the lease. It counts from when the leader asked, and the engine keeps others
/// out for `timing::promise_span`.
class lease_hold {
 public:
  using kind = lease_request::kind;

  lease_hold(const config& own, outbox& out) : config_{own}, out_{out} {}

  /// The latest deadline that may be given.
  time_point backs_until() const { return backs_until_; }

  /// Whether there is enough time in hand to run a round.
  bool is_held(time_point now) const { return now < held_until(); }

  /// Renews the lease when that is due, or else acquires it as `wanted` says.
  void keep(const lease_request& wanted, time_point now) {
    ask(now < backs_until_ ? lease_request{kind::renew} : wanted, now);
  }

  /// Only renews it.
  void renew(time_point now) {
    if (now < backs_until_) ask({kind::renew}, now);
  }

  /// Whether the engine has given a number that fits the next round. Until then this asks for one.
  bool prepare_round(const lease_request& wanted, time_point now) {
    if (unused_round_ >= wanted.round && wanted.job == job_ && is_held(now)) {
      renew(now);
      return true;
    }
    ask(wanted, now);
    return false;
  }

  /// That number, which no other round gets.
  std::uint64_t take_round() { return std::exchange(unused_round_, 0); }

  /// Lets the next round be asked for without a pause.
  void round_has_ended() { next_ask_ = {}; }

  void record_success(std::uint64_t job, time_point now) {
    if (asked_.what != kind::record_success) {
      asked_.ticket = 0;
      next_ask_ = {};
    }
    if (!has_recorded_) ask({kind::record_success, 0, job}, now);
  }

  void release() { out_.tell(lease_request{kind::release}); }

  /// Returns whether the lease has just been taken from another holder before it had expired.
  bool answered(std::uint64_t ticket, const lease_answer& answer, time_point now) {
    if (ticket == 0 || ticket != asked_.ticket) return false;
    asked_.ticket = 0;
    succeeded_at_ = answer.succeeded_at;
    error_ = answer.round ? "" : answer.round.error().message();
    is_failing_ = !answer.round && answer.round.error().code() != errc::not_ready;
    next_ask_ = after(now, timing::lease_retry(config_));
    if (!answer.round) {
      if (answer.round.error().code() == errc::conflict) backs_until_ = long_ago;
      return false;
    }
    has_recorded_ = asked_.what == kind::record_success;
    if (has_recorded_ || !succeeded_at_.empty()) return false;
    backs_until_ = after(asked_at_, timing::deadline_span(config_));
    next_ask_ = after(asked_at_, timing::longest_heartbeat_interval(config_));
    if (asked_.what != kind::acquire) return false;
    stored_round_ = unused_round_ = *answer.round;
    job_ = asked_.job;
    return asked_.ended.leader != 0;
  }

  /// When there may be something to do; it is in the future.
  time_point next_due(time_point now) const {
    return std::min(next_ask_ > now ? next_ask_ : never, is_held(now) ? held_until() : never);
  }

  /// The engine's last refusal; empty after a success.
  const std::string& last_error() const { return error_; }

  /// Whether that was for another reason than that the lease is held.
  bool is_failing() const { return is_failing_; }

  bool has_recorded() const { return has_recorded_; }

  /// When the job succeeded, if the engine has said that it did.
  const std::string& succeeded_at() const { return succeeded_at_; }

  /// The round with which it last acquired the lease; 0 if it never has.
  std::uint64_t stored_round() const { return stored_round_; }

 private:
  time_point held_until() const {
    return after(backs_until_, -timing::least_time_in_hand(config_));
  }

  void ask(lease_request wanted, time_point now) {
    if (asked_.ticket != 0 || now < next_ask_) return;
    asked_ = wanted;
    asked_.ticket = out_.new_ticket();
    asked_at_ = now;
    out_.tell(asked_);
  }

  const config& config_;
  outbox& out_;
  lease_request asked_;  // It has no ticket once it is answered.
  time_point asked_at_{};
  time_point next_ask_{};
  time_point backs_until_ = long_ago;
  std::uint64_t job_ = 0;  // Known not to have succeeded.
  std::uint64_t stored_round_ = 0;
  std::uint64_t unused_round_ = 0;
  std::string error_;
  std::string succeeded_at_;
  bool is_failing_ = false;
  bool has_recorded_ = false;
};

}  // namespace roster::detail::protocol
