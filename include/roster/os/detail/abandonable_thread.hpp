#pragma once

#include <pthread.h>
#include <unistd.h>

#include <memory>
#include <mutex>
#include <utility>

#include <roster/os/detail/signal_block.hpp>

namespace roster::detail {

/// A thread that is left behind unless it is joined. It is no `std::thread`, which throws if it
/// cannot start, and which a forked child, with none of its parent's threads, cannot destroy.
class abandonable_thread {
 public:
  template <class Work>
  explicit abandonable_thread(Work work) {
    const auto run = [](void* given) noexcept -> void* {
      const std::unique_ptr<Work> own{static_cast<Work*>(given)};
      (*own)();
      return nullptr;
    };
    auto* const handed = new Work{std::move(work)};
    const signal_block while_it_starts;  // Signals are for the program's own threads.
    failure_ = ::pthread_create(&thread_, nullptr, run, handed);
    joinable_ = failure_ == 0;
    if (!joinable_) delete handed;
  }
  abandonable_thread(const abandonable_thread&) = delete;
  abandonable_thread& operator=(const abandonable_thread&) = delete;

  ~abandonable_thread() {
    if (::getpid() == owner_ && joinable_) ::pthread_detach(thread_);
  }

  /// The errno for which it did not start, or 0.
  int failure() const { return failure_; }

  /// Any number of threads may call it.
  void join() {
    if (::getpid() != owner_) return;
    const std::lock_guard<std::mutex> lock{joining_};
    if (std::exchange(joinable_, false)) ::pthread_join(thread_, nullptr);
  }

 private:
  pid_t owner_ = ::getpid();
  pthread_t thread_{};
  int failure_ = 0;
  bool joinable_ = false;
  std::mutex joining_;
};

}  // namespace roster::detail
