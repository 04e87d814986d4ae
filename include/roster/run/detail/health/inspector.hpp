#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <roster/detail/mailbox.hpp>
#include <roster/os/detail/quiet_thread.hpp>
#include <roster/os/detail/wakeup_pipe.hpp>
#include <roster/run/detail/health/health_survey.hpp>
#include <roster/run/detail/health/py_spy.hpp>
#include <roster/run/detail/health/rank_states.hpp>

namespace roster::detail {

/// A look at one host's ranks, from the question to the answer.
struct inspection {
  std::uint64_t ticket = 0;
  health_question asked;
  std::vector<watched_rank> ranks;
  std::vector<std::string> problems{};
  std::vector<watched_rank> states{};  // The ranks as they were before their stacks were added.
};

/// Looks at processes on a thread of its own, since that takes a while. The thread starts with the
/// first look.
class inspector {
 public:
  /// `done` is woken when there is something to `take`.
  inspector(std::shared_ptr<const wakeup_pipe> done, const context& ctx)
      : done_{std::move(done)}, ctx_{ctx.with_cancellation(closing_)} {}

  inspector(const inspector&) = delete;
  inspector& operator=(const inspector&) = delete;

  ~inspector() {
    if (!thread_.joinable()) return;
    closing_.cancel();
    asked_.put({});
    thread_.join();
  }

  void begin(inspection wanted) {
    if (!thread_.joinable()) thread_ = start_quiet_thread([this] { serve(); });
    asked_.put(std::move(wanted));
  }

  std::optional<inspection> take() { return finished_.take(); }

 private:
  void serve() {
    while (!closing_.cancelled()) {
      auto next = asked_.take(std::chrono::hours{1});
      if (!next) continue;
      look_at_processes(next->ranks);
      next->states = next->ranks;
      if (!proc_is_usable()) next->problems.emplace_back("/proc does not show the workers' states");
      if (next->asked.step == health_step::read_stacks) read_stacks(*next);
      finished_.put(std::move(*next));
      done_->wake();
    }
  }

  void read_stacks(inspection& look) const {
    const context bounded = ctx_.with_timeout(time_to_read_stacks);
    for (watched_rank& each : look.ranks) {
      if (each.python.empty()) continue;
      const auto stack = ask_py_spy(each.python.front().id, bounded);
      if (stack) add_stack(each.seen, *stack);
      if (!stack && look.problems.empty()) look.problems.push_back(stack.error().message());
    }
  }

  const std::shared_ptr<const wakeup_pipe> done_;
  cancellation closing_;
  const context ctx_;
  mailbox<inspection> asked_;
  mailbox<inspection> finished_;
  std::thread thread_;
};

}  // namespace roster::detail
