#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <roster/meeting/detail/state/member_state.hpp>

namespace roster::detail::protocol {

/// What a program says when its work has stopped; see `ready`.
struct work_summary {
  std::string trouble{};
  payload endings{};
  duration pause{};
};

/// Tells a leader what a member without work brings to the next round. It holds on to the lists
/// that it has named, since a patch may build on them.
class ready_sender {
 public:
  explicit ready_sender(member_state& state) : state_{state} {}

  void set(std::uint16_t free_port, work_summary last) {
    free_port_ = free_port;
    last_work_ = std::move(last);
    last_work_.pause = std::max(last_work_.pause, duration{});
    pause_ends_at_.reset();
  }

  void tick(time_point now) {
    if (!pause_ends_at_) pause_ends_at_ = after(now, last_work_.pause);
  }

  /// A new leader is to wait only for what is left.
  void shorten_pause(time_point now) {
    if (pause_ends_at_) last_work_.pause = time_left(now, *pause_ends_at_);
  }

  void round_starts() { set(free_port_, {}); }

  void send() {
    // A proposal that is on its way may build on what was offered before.
    if (held_.size() > 2) held_.erase(held_.begin(), held_.end() - 2);
    ready said{state_.own.tasks,   free_port_,         {},
               last_work_.trouble, last_work_.endings, last_work_.pause};
    const auto hold = [&](const shared_entries& list) {
      held_.push_back(list);
      said.held.push_back(list->digest);
    };
    if (state_.rounds.started) hold(state_.rounds.started->list->entries);
    if (state_.listing) hold(state_.listing->entries);
    state_.link.send(std::move(said));
  }

  /// Null if the patch does not fit any list that is held.
  shared_proposal read(const shared_patch& patch) const { return apply_patch(patch, held_); }

 private:
  member_state& state_;
  std::uint16_t free_port_ = 0;
  work_summary last_work_;
  std::optional<time_point> pause_ends_at_;
  std::vector<shared_entries> held_;
};

}  // namespace roster::detail::protocol
