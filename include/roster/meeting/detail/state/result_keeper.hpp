#pragma once

#include <utility>

#include <roster/meeting/detail/state/member_state.hpp>

namespace roster::detail::protocol {

/// A member's side of the job's end: it takes the result, and stays for as long as others may need
/// to hear that from it.
class result_keeper {
 public:
  result_keeper(member_state& state, outbox& out) : state_{state}, out_{out} {}

  void take(const job_result& ended) {
    state_.link.send(job_result_ok{});
    if (state_.now_in == stage::concluded) return;
    state_.now_in = stage::concluded;
    state_.result = ended;
    // No round can follow, so what is left may take its time.
    out_.tell(new_deadline{never});
    out_.tell(ended);
  }

  /// Those who get the result from this member are to have the true cause.
  void take(const verdict& given) {
    const bool has_failed = state_.result && state_.result->failure;
    if (has_failed && !given.cause.bytes.empty()) state_.result->failure = given.cause;
  }

  void take(const dismiss& told) {
    if (state_.now_in != stage::concluded) return;
    if (told.is_unrecorded) return record_and_go();
    go();
  }

  void leader_has_gone(time_point now) {
    if (state_.now_in == stage::concluded && !has_gone_)
      stays_until_ = after(now, timing::stay_with_result(state_.own));
  }

  void tick(time_point now) {
    if (now >= stays_until_) record_and_go();
  }

  time_point next_tick() const { return stays_until_; }

  /// Its leader may not have been able to record the success.
  void record_and_go() {
    if (state_.own.leased && !has_gone_ && !state_.result->failure && state_.rounds.started) {
      out_.tell(
          lease_request{lease_request::kind::record_success, 0, state_.rounds.started->list->job});
    }
    go();
  }

  /// Tells the program, once, that it may end.
  void go() {
    stays_until_ = never;
    if (!std::exchange(has_gone_, true)) out_.tell(dismissed{});
  }

 private:
  member_state& state_;
  outbox& out_;
  time_point stays_until_ = never;
  bool has_gone_ = false;
};

}  // namespace roster::detail::protocol
