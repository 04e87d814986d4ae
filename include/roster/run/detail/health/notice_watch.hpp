#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <thread>
#include <utility>

#include <roster/detail/exception_mode.hpp>
#include <roster/detail/mailbox.hpp>
#include <roster/end_notice.hpp>
#include <roster/os/detail/quiet_thread.hpp>

namespace roster::detail {

struct notice_pace {
  /// From the start of one read to that of the next.
  clock::duration interval = std::chrono::seconds{1};
  /// How long reads must fail to be worth a warning. A live migration makes a few fail.
  clock::duration lasting_failure = std::chrono::seconds{10};
};

inline namespace ROSTER_DETAIL_MODE {

/// Reads this machine's notices on a thread of its own, until it is closed or its context ends.
class notice_watch {
 public:
  using handler = std::function<void(std::optional<end_notice>)>;

  /// That thread calls the context's log, and `on_change` when the notice appears, moves, changes
  /// its cause or is withdrawn. An empty reader needs no thread.
  notice_watch(notice_reader reader, const context& ctx, handler on_change, notice_pace pace = {})
      : reader_{std::move(reader)},
        on_change_{std::move(on_change)},
        pace_{pace},
        ctx_{ctx.with_cancellation(closing_)} {
    if (reader_) thread_ = start_quiet_thread([this] { watch(); });
  }

  notice_watch(const notice_watch&) = delete;
  notice_watch& operator=(const notice_watch&) = delete;

  ~notice_watch() { close(); }

  /// Nothing is called once this has returned. It is not for `on_change` to call.
  void close() {
    if (!thread_.joinable()) return;
    closing_.cancel();
    wakeups_.put(true);
    thread_.join();
  }

 private:
  using answer = result<std::optional<end_notice>>;

  static constexpr std::chrono::seconds longest_read{10};

  void watch() {
    while (ctx_.may_continue()) {
      const auto began = clock::now();
      const answer got = read();
      if (!ctx_.may_continue()) return;
      if (got) pass_on(*got);
      if (got || got.error().code() == errc::absent) {
        failing_since_.reset();
        has_warned_ = false;
      } else {
        note_failure(got.error(), began);
      }
      wakeups_.take(time_left(clock::now(), after(began, pace_.interval)));
    }
  }

  answer read() const {
    const context bounded = ctx_.with_timeout(longest_read);
#ifdef __cpp_exceptions
    try {
      return reader_(bounded);
    } catch (...) {
      return error{errc::io, "the reader threw an exception"};
    }
#else
    return reader_(bounded);
#endif
  }

  bool is_news(const std::optional<end_notice>& notice) const {
    if (!notice || !told_) return notice.has_value() != told_.has_value();
    // A reader that says "now" each time means the same each time.
    const auto now = clock::now();
    return notice->cause != told_->cause || std::max(notice->at, now) != std::max(told_->at, now);
  }

  void pass_on(const std::optional<end_notice>& notice) {
    if (!is_news(notice)) return;
    told_ = notice;
    on_change_(notice);
  }

  void note_failure(const error& cause, clock::time_point began) {
    if (!failing_since_) failing_since_ = began;
    if (has_warned_ || clock::now() - *failing_since_ < pace_.lasting_failure) return;
    has_warned_ = true;
    ctx_.log(log_level::warning,
             cat("a notice of this machine's end may be missed, but the job goes on: ",
                 cause.message()));
  }

  notice_reader reader_;
  handler on_change_;
  notice_pace pace_;
  cancellation closing_;
  context ctx_;
  mailbox<bool> wakeups_;
  std::optional<end_notice> told_;
  std::optional<clock::time_point> failing_since_;
  bool has_warned_ = false;
  std::thread thread_;
};

}  // namespace ROSTER_DETAIL_MODE
}  // namespace roster::detail
