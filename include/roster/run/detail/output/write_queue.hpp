#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include <roster/context.hpp>
#include <roster/detail/callback.hpp>
#include <roster/os/detail/quiet_thread.hpp>

namespace roster::detail {

/// A thread that carries out writes in order, since they may block. It gets no signal, not even
/// SIGPIPE.
class write_queue {
 public:
  /// Raised when the queue is destroyed; a write that waits should then give up.
  using abandoned = std::atomic<bool>;

  /// The bytes that it holds when it is `full()`.
  static constexpr std::size_t capacity = std::size_t{1} << 20U;

  write_queue() {
    thread_ = start_quiet_thread([state = state_] { serve(*state); });
  }
  write_queue(const write_queue&) = delete;
  write_queue& operator=(const write_queue&) = delete;

  /// What is not written within a moment is dropped, and a write that is stuck is left behind.
  ~write_queue() {
    constexpr std::chrono::milliseconds moment{200};
    drain(context{}.with_timeout(moment));
    std::unique_lock<std::mutex> lock{state_->mutex};
    state_->closed = true;
    state_->changed.notify_all();
    const bool ends = state_->changed.wait_for(lock, moment, [this] { return !state_->writing; });
    lock.unlock();
    ends ? thread_.join() : thread_.detach();
  }

  /// Adds `write`, a `void(const abandoned&)` that holds `size` bytes. It must own all that it
  /// uses.
  template <class Write>
  void add(std::size_t size, Write write) {
    constexpr std::size_t overhead = 128;
    item added{size + overhead, {}};
    added.write.assign(std::move(write));
    const std::lock_guard<std::mutex> lock{state_->mutex};
    state_->backlog += added.size;
    state_->items.push_back(std::move(added));
    state_->changed.notify_all();
  }

  /// The bytes that are still held; 0 only when all is written.
  std::size_t backlog() const { return state_->backlog; }

  /// Whether those who can wait should add no more for now.
  bool full() const { return backlog() >= capacity; }

  /// Waits until all is written, or the context ends. Returns whether all is.
  bool drain(const context& ctx) {
    std::unique_lock<std::mutex> lock{state_->mutex};
    while (state_->backlog != 0 && ctx.may_continue()) {
      state_->changed.wait_for(lock, cancellation_latency);
    }
    return state_->backlog == 0;
  }

 private:
  struct item {
    std::size_t size;
    callback<void(const abandoned&)> write;
  };

  struct shared {
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<item> items;
    std::atomic<std::size_t> backlog{0};
    abandoned closed{false};
    bool writing = false;
  };

  static void serve(shared& state) {
    std::unique_lock<std::mutex> lock{state.mutex};
    for (;;) {
      state.changed.wait(lock, [&state] { return state.closed || !state.items.empty(); });
      if (state.closed) return;
      item next = std::move(state.items.front());
      state.items.pop_front();
      state.writing = true;
      lock.unlock();
      next.write(state.closed);
      next.write = {};  // Closing a file can block too.
      lock.lock();
      state.writing = false;
      state.backlog -= next.size;
      state.changed.notify_all();
    }
  }

  std::shared_ptr<shared> state_ = std::make_shared<shared>();
  std::thread thread_;
};

}  // namespace roster::detail
