#pragma once

#include <optional>
#include <string>
#include <utility>

#include <roster/meeting/detail/messages.hpp>
#include <roster/meeting/detail/rules.hpp>
#include <roster/ops/wait_options.hpp>

namespace roster::detail::protocol {

/// A leader speaks only when there is news, but a user who waits wants to be told again and again.
class progress_report {
 public:
  void update(const standing& told, const context& ctx) {
    ctx.log(log_level::debug, "waiting: " + told.summary);
    latest_ = {told.ready, told.wanted, told.summary};
    due_ = {};
  }

  const std::string& summary() const { return latest_.summary; }

  void clear() { due_ = never; }

  /// The latest news, if it is fresh or was last given a second ago.
  std::optional<wait_progress> take(time_point now) {
    if (now < due_) return std::nullopt;
    due_ = after(now, seconds{1});
    return latest_;
  }

 private:
  wait_progress latest_;
  time_point due_ = never;
};

}  // namespace roster::detail::protocol
