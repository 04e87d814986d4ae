#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include <roster/context.hpp>
#include <roster/detail/run_or_undo.hpp>

namespace roster::detail {

/// Lets one thread through at a time. Unlike at a mutex, the others wait only until their deadline.
class turnstile {
 public:
  /// The `result` of `work()`, which runs once no other thread's work does.
  template <class Work>
  auto pass(const context& ctx, Work work) -> decltype(work()) {
    if (auto entered = enter(ctx); !entered) return entered.error();
    struct turn {
      turnstile& gate;
      Work& wanted;
      std::optional<decltype(work())> outcome{};
    } mine{*this, work};
    const erased_step run = [](void* data) {
      auto& own = *static_cast<turn*>(data);
      own.outcome.emplace(own.wanted());
    };
    const erased_step undo = [](void* data) { static_cast<turn*>(data)->gate.leave(); };
#if defined(__cpp_exceptions)
    run_or_undo(run, undo, &mine);
#elif defined(__ELF__)
    run_or_undo != nullptr ? run_or_undo(run, undo, &mine) : run(&mine);
#else
    static_cast<void>(undo);
    run(&mine);
#endif
    leave();
    return std::move(*mine.outcome);
  }

 private:
  result<void> enter(const context& ctx) {
    std::unique_lock lock{mutex_};
    while (busy_) {
      if (auto go = ctx.may_continue(); !go) return go;
      freed_.wait_for(lock, cancellation_latency);
    }
    busy_ = true;
    return {};
  }

  void leave() {
    const std::lock_guard lock{mutex_};
    busy_ = false;
    freed_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable freed_;
  bool busy_ = false;
};

}  // namespace roster::detail
