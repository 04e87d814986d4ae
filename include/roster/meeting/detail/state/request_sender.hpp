#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <roster/meeting/detail/state/leader_link.hpp>

namespace roster::detail::protocol {

/// What a host wants of whichever leader it follows: its users' requests, surveys, the verdict
/// on a failure, and a hand-over before its machine ends. It repeats them to each new leader, so a
/// restart may happen twice if the link is lost.
class request_sender {
 public:
  request_sender(const config& own, leader_link& link, outbox& out)
      : config_{own}, link_{link}, out_{out} {}

  /// A reply follows, unless the member leaves first.
  void ask(control_request asked, time_point now) {
    if (asked.kind == request_kind::status && !link_.is_open())
      return out_.tell(control_reply{asked.ticket, request_outcome::no_leader});
    link_.send(open_.emplace_back(std::move(asked)));
    if (!link_.is_open()) leader_has_gone(now);
  }

  /// No later leader hears of it.
  void withdraw(std::uint64_t ticket) {
    const auto is_it = [ticket](const control_request& each) { return each.ticket == ticket; };
    open_.erase(std::remove_if(open_.begin(), open_.end(), is_it), open_.end());
  }

  /// A `survey_result` follows if it has any patience.
  void ask(survey asked) {
    if (asked.patience != duration{}) {
      surveys_.insert(asked.ticket);
      // On the wire, less would be none or no end.
      asked.patience = std::max<duration>(asked.patience, std::chrono::microseconds{1});
    }
    link_.send(std::move(asked));
    if (!link_.is_open()) end_surveys();
  }

  /// It is dropped if the leader that has asked has gone.
  void answer(survey_answer given) {
    const auto found = questions_.find(given.ticket);
    if (found == questions_.end()) return;
    given.ticket = found->second;
    questions_.erase(found);
    link_.send(std::move(given));
  }

  /// Leaders number their surveys alike, so the program gets a ticket of this member's.
  void take(survey asked) {
    const std::uint64_t leaders = std::exchange(asked.ticket, out_.new_ticket());
    if (asked.patience != duration{}) questions_[asked.ticket] = leaders;
    out_.tell(std::move(asked));
  }

  void take(survey_result given) {
    if (surveys_.erase(given.ticket) != 0) out_.tell(std::move(given));
  }

  /// A round has failed, and the program is to get a `verdict` whatever becomes of the leader.
  void await_verdict() { awaits_verdict_ = true; }

  void take(verdict given) {
    if (std::exchange(awaits_verdict_, false)) out_.tell(std::move(given));
  }

  /// The machine ends at `at`. An empty cause withdraws that.
  void set_notice(std::string cause, time_point at, time_point now) {
    cause_ = std::move(cause);
    ends_at_ = at;
    leaves_at_ = cause_.empty() ? never : after(at, -timing::time_to_leave(config_));
    link_.send(end_warning{cause_, time_left(now, ends_at_)});
  }

  /// To a new leader, before `ready`, so that it starts no round that it would end at once.
  void repeat(time_point now) {
    if (!cause_.empty()) link_.send(end_warning{cause_, time_left(now, ends_at_)});
    for (const control_request& each : open_) link_.send(each);
  }

  void take(control_reply& given) {
    const bool target_leaves = given.outcome == request_outcome::target_leaves;
    if (given.outcome != request_outcome::target_found && !target_leaves) {
      withdraw(given.ticket);
      return out_.tell(std::move(given));
    }
    for (control_request& each : open_) {
      if (each.ticket != given.ticket) continue;
      each.target = given.target;
      each.target_leaves = target_leaves;
    }
  }

  void take(release told) { released_ = std::move(told); }

  /// The leader has begun to stop the job. That holds even if it goes, and its asker too.
  void job_stops(const member_name& asker) {
    const leaving why{leave_reason::job_stopped};
    stop_ = release{why, asker};
    stops_alone_at_ = never;
  }

  /// No other leader can give what this one owes.
  void link_has_closed() {
    end_surveys();
    take(verdict{});
  }

  /// A later leader may finish the stop. If none does, the host leaves by itself. It does not ask
  /// for a stop, since a host that was frozen could then stop the next job.
  void leader_has_gone(time_point now) {
    link_has_closed();
    if (stops_alone_at_ == never && (stop_ || find_stop() != open_.end()))
      stops_alone_at_ = after(now, timing::wait_for_untold(config_));
  }

  /// Whether the host leaves instead, since the leader does not know that the job was stopped.
  bool refuses_round() {
    if (stop_) released_ = stop_;
    return stop_.has_value();
  }

  /// Once: why the host must leave now.
  std::optional<release> take_release(time_point now) {
    if (now >= stops_alone_at_) stop_alone();
    if (now >= leaves_at_) {
      leaves_at_ = never;
      if (!released_) released_ = release{{leave_reason::notice, cause_}};
    }
    return std::exchange(released_, std::nullopt);
  }

  time_point next_tick() const { return std::min(leaves_at_, stops_alone_at_); }

 private:
  std::vector<control_request>::iterator find_stop() {
    return std::find_if(open_.begin(), open_.end(), [](const control_request& each) {
      return each.kind == request_kind::stop;
    });
  }

  void end_surveys() {
    questions_.clear();
    for (const std::uint64_t each : std::exchange(surveys_, {})) out_.tell(survey_result{each});
  }

  void stop_alone() {
    stops_alone_at_ = never;
    if (find_stop() != open_.end() && link_.is_open()) return;
    for (auto each = find_stop(); each != open_.end(); each = find_stop()) {
      out_.tell(control_reply{each->ticket, request_outcome::no_leader});
      open_.erase(each);
      if (!stop_) stop_ = release{{leave_reason::job_stopped}};
    }
    if (stop_) released_ = stop_;
  }

  const config& config_;
  leader_link& link_;
  outbox& out_;
  std::vector<control_request> open_;
  std::set<std::uint64_t> surveys_;                   // Its own that are open.
  std::map<std::uint64_t, std::uint64_t> questions_;  // The leader's tickets, by the program's.
  bool awaits_verdict_ = false;
  std::string cause_;
  time_point ends_at_ = never;
  time_point leaves_at_ = never;
  std::optional<release> released_;
  std::optional<release> stop_;
  time_point stops_alone_at_ = never;
};

}  // namespace roster::detail::protocol
