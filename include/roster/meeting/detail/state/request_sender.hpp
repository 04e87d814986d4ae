#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <roster/meeting/detail/state/leader_link.hpp>

namespace roster::detail::protocol {

/// What a host wants of whichever leader it follows: its users' requests, and a hand-over before
/// its machine ends.
class request_sender {
 public:
  request_sender(const config& own, leader_link& link, outbox& out)
      : config_{own}, link_{link}, out_{out} {}

  /// A reply follows, unless the member leaves first.
  void ask(control_request asked) {
    if (asked.kind == request_kind::status && !link_.is_open())
      return out_.tell(control_reply{asked.ticket, request_outcome::no_leader});
    link_.send(open_.emplace_back(std::move(asked)));
  }

  /// No later leader hears of it.
  void withdraw(std::uint64_t ticket) {
    const auto is_it = [ticket](const control_request& each) { return each.ticket == ticket; };
    open_.erase(std::remove_if(open_.begin(), open_.end(), is_it), open_.end());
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

  /// Once: why the host must leave now.
  std::optional<release> take_release(time_point now) {
    if (now >= leaves_at_) {
      leaves_at_ = never;
      if (!released_) released_ = release{{leave_reason::notice, cause_}};
    }
    return std::exchange(released_, std::nullopt);
  }

  time_point next_tick() const { return leaves_at_; }

 private:
  const config& config_;
  leader_link& link_;
  outbox& out_;
  std::vector<control_request> open_;
  std::string cause_;
  time_point ends_at_ = never;
  time_point leaves_at_ = never;
  std::optional<release> released_;
};

}  // namespace roster::detail::protocol
