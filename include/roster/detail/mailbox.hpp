#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

namespace roster::detail {

/// A queue from one thread to another.
template <class Item>
class mailbox {
 public:
  void put(Item item) {
    const std::lock_guard lock{mutex_};
    items_.push_back(std::move(item));
    filled_.notify_one();
  }

  /// The oldest item, for which it waits at most `patience`.
  std::optional<Item> take(std::chrono::steady_clock::duration patience = {}) {
    std::unique_lock lock{mutex_};
    if (items_.empty() && patience.count() > 0) {
      filled_.wait_for(lock, patience, [this] { return !items_.empty(); });
    }
    if (items_.empty()) return std::nullopt;
    std::optional<Item> item{std::move(items_.front())};
    items_.pop_front();
    return item;
  }

 private:
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<Item> items_;
};

}  // namespace roster::detail
