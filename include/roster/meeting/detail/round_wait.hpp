#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/meeting/detail/progress_report.hpp>
#include <roster/meeting/detail/state/config.hpp>
#include <roster/meeting/detail/state/outbox.hpp>

namespace roster::detail::protocol {

/// A member's wait for its next round: what to tell the user, and when to give up.
class round_wait {
 public:
  explicit round_wait(const config& own)
      : kind_{own.by_host ? member_kind::host : member_kind::task}, is_single_{own.single_round} {}

  /// `patience` runs only while somebody is missing.
  void begin(duration patience, time_point now) {
    is_waiting_ = true;
    patience_ = patience;
    // The only wait has begun with the first reading of the source.
    if (!is_single_) since_ = now;
    // What was heard while the work was stopping is about to be replaced.
    progress_.take(now);
  }

  /// A round has started.
  void end() {
    is_waiting_ = is_spare_ = is_excused_ = gives_up_ = false;
    progress_ = {};
  }

  void take(const status& told, const context& ctx) {
    const bool runs = told.running_round != 0;
    const time_point now = clock::now();
    is_spare_ = runs && is_waiting_;
    if (is_excused_ && patience_ != duration::max()) since_ = now;
    // A host has only so long to stop its workers, but a program can stay busy for ever.
    is_excused_ = is_spare_ || (told.pausing && kind_ == member_kind::host);
    // A node that was standing by has ignored the request to give up.
    if (is_excused_) gives_up_ = false;
    // News of a running round is stale for one of its own members.
    if (runs && (!is_spare_ || told.collective)) return;
    const wait_progress latest = progress_of(told, kind_);
    ctx.log(log_level::debug, "waiting: " + latest.summary);
    progress_.update(latest, now, members_of(told));
  }

  std::optional<wait_progress> take_progress(time_point now) { return progress_.take(now); }

  /// True once, when the patience has run out.
  bool is_time_to_give_up(time_point now) {
    return now >= after(since_, patience_) && !is_excused_ && !std::exchange(gives_up_, true);
  }

  /// When one of the last two may have another answer.
  time_point next_review(time_point now) const {
    if (is_spare_) return after(now, timing::spares_progress_repeat);
    const time_point late_at = after(since_, patience_);
    return std::min(after(now, timing::progress_repeat), late_at > now ? late_at : never);
  }

  /// The error of a wait that `cause` has ended. Without `over`, the node has not answered.
  error failure(const error& cause, const gave_up* over, const std::string& last_stop) {
    const time_point now = clock::now();
    if (over != nullptr && over->as_leader) {
      progress_.update(progress_of(*over->as_leader, kind_), now, members_of(*over->as_leader));
    }
    std::string text = progress_.summary(now);
    const auto add = [&text](std::string_view more) {
      text += cat(text.empty() ? "" : "; ", more);
    };
    if (over == nullptr) add("the leader has not told the members to start");
    if (text.empty() && over->has_leader) add("the leader has only just called");
    if (text.empty()) {
      add("no leader has taken this member on; the source may not have answered, or an earlier "
          "run of the job may still be ending");
    }
    if (!last_stop.empty()) add(last_stop);
    return naming(waited_in_vain(cause, since_, text), progress_.members(now));
  }

 private:
  const member_kind kind_;
  const bool is_single_;
  progress_report progress_;
  duration patience_{};
  time_point since_ = clock::now();
  bool is_waiting_ = false;
  bool is_spare_ = false;
  bool is_excused_ = false;  // From the timeout: nobody is missing.
  bool gives_up_ = false;
};

}  // namespace roster::detail::protocol
