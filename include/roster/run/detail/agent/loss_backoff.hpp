#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <utility>

#include <roster/meeting/detail/wire/round_messages.hpp>
#include <roster/run/detail/agent/restart_budget.hpp>

namespace roster::detail {

/// Slows a job down while the host in one place keeps dying, as when a worker's memory kills its
/// whole pod. That uses up no restart. Each survivor counts for itself, since it may be the leader
/// that dies.
class loss_backoff {
 public:
  explicit loss_backoff(duration longest) : longest_{longest} {}

  void round_begins(time_point now) {
    if (!std::exchange(has_loss_, false)) losses_ = 0;
    began_at_ = now;
  }

  void note(const protocol::stop& why, time_point now) {
    using protocol::stop_cause;
    if (why.cause != stop_cause::gone && why.cause != stop_cause::silent) return;
    if (std::exchange(has_loss_, true)) return;
    // A replacement may have another name, but it takes the same place in the list.
    const std::string place =
        why.who.job.empty() ? why.who.address : cat(why.who.job, why.who.index);
    const bool is_same = std::exchange(place_, place) == place;
    losses_ = is_same && now - began_at_ < steady_run ? losses_ + 1 : 1;
  }

  /// Before the next round.
  duration pause() const { return has_loss_ ? backoff_after(losses_, longest_) : duration{}; }

 private:
  // Loading a model until memory runs out can take minutes.
  static constexpr std::chrono::minutes steady_run{10};

  const duration longest_;
  time_point began_at_;
  std::string place_;
  std::uint32_t losses_ = 0;  // In a row.
  bool has_loss_ = false;     // In this round.
};

}  // namespace roster::detail
