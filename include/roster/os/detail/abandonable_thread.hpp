#pragma once

#include <unistd.h>

#include <mutex>
#include <thread>
#include <utility>

namespace roster::detail {

/// A thread that is left behind unless it is joined. A forked child has none of its parent's
/// threads, so there the handle is never touched.
class abandonable_thread {
 public:
  template <class Work>
  explicit abandonable_thread(Work work) : thread_{std::move(work)} {}
  abandonable_thread(const abandonable_thread&) = delete;
  abandonable_thread& operator=(const abandonable_thread&) = delete;

  ~abandonable_thread() {
    if (::getpid() != owner_) return;
    if (thread_.joinable()) thread_.detach();
    thread_.~thread();
  }

  /// Any number of threads may call it.
  void join() {
    if (::getpid() != owner_) return;
    const std::lock_guard<std::mutex> lock{joining_};
    if (thread_.joinable()) thread_.join();
  }

 private:
  pid_t owner_ = ::getpid();
  std::mutex joining_;
  union {  // So that a forked child can skip the destructor, which would abort.
    std::thread thread_;
  };
};

}  // namespace roster::detail
