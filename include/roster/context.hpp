#pragma once

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <roster/detail/callback.hpp>
#include <roster/detail/run_or_undo.hpp>
#include <roster/detail/time.hpp>
#include <roster/result.hpp>

namespace roster {

/// The clock of every deadline.
using clock = std::chrono::steady_clock;

/// How long one resolve may take when its context has no deadline.
inline constexpr std::chrono::seconds default_timeout{120};

namespace detail {

/// How often a blocked call looks for cancellation.
inline constexpr std::chrono::milliseconds cancellation_latency{20};

/// What wakes the threads of one process that wait in `poll` for a flag.
struct cancellation_waker {
  callback<void()> wake;  // Safe in a signal handler.
  int descriptor = -1;    // Readable once the flag is raised.
  long process = 0;
  std::shared_ptr<const cancellation_waker> inherited;  // A handler may still be using it.
};

struct cancellation_state {
  ~cancellation_state() { delete waker.load(); }

  std::atomic<bool> raised{false};
  std::atomic<const cancellation_waker*> waker{nullptr};
};

/// The flags of a context, the latest first.
struct cancellation_list {
  std::shared_ptr<cancellation_state> flag;
  std::shared_ptr<const cancellation_list> earlier;
};

}  // namespace detail

/// A flag that ends calls early. Copies share it.
class cancellation {
 public:
  /// Raises the flag. Safe from any thread, and from a signal handler.
  void cancel() const noexcept {
    if (state_->raised.exchange(true)) return;
    if (const auto* waker = state_->waker.load()) waker->wake();
  }

  /// Whether the flag is raised.
  bool cancelled() const noexcept { return state_->raised.load(); }

 private:
  friend class context;

  std::shared_ptr<detail::cancellation_state> state_ =
      std::make_shared<detail::cancellation_state>();
};

/// How much a log line matters.
enum class log_level {
  debug,    ///< What roster is doing, and why.
  warning,  ///< Something that the user should see, though the call goes on.
};

class context;

namespace detail {
inline std::optional<std::string> exact_env(const context& ctx, std::string_view name);
inline const cancellation_list* flags_of(const context& ctx);
inline context without_limits(const context& ctx);
}  // namespace detail

/// What a call needs from its surroundings: a deadline, cancellation, environment variables and a
/// log. It is cheap to copy, and each `with_` function returns a changed copy.
class context {
 public:
  /// Ends calls at `deadline`, unless this context already ends them sooner. The clock's maximum
  /// means never.
  [[nodiscard]] context with_deadline(clock::time_point deadline) const {
    context copy = *this;
    if (deadline < deadline_) copy.deadline_ = deadline;
    copy.has_deadline_ = true;
    return copy;
  }

  /// Ends calls `timeout` from now, unless this context already ends them sooner. A timeout too
  /// long for the clock, such as `duration::max()`, means never.
  template <class Rep, class Period>
  [[nodiscard]] context with_timeout(std::chrono::duration<Rep, Period> timeout) const {
    return with_deadline(detail::from_now(detail::in_clock_units(timeout)));
  }

  /// As `with_timeout`, but only if no deadline or timeout has been given, not even "never".
  [[nodiscard]] context with_default_timeout(clock::duration timeout = default_timeout) const {
    return has_deadline_ ? *this : with_timeout(timeout);
  }

  /// Ends calls when `flag`, or any flag given earlier, is raised.
  [[nodiscard]] context with_cancellation(const cancellation& flag) const {
    context copy = *this;
    copy.flags_ =
        std::make_shared<detail::cancellation_list>(detail::cancellation_list{flag.state_, flags_});
    return copy;
  }

  /// Reads variables through `lookup`: `std::optional<std::string>(std::string_view name)`. It may
  /// instead return a C string that is null for an unset variable, as `std::getenv` does.
  template <class Lookup>
  [[nodiscard]] context with_env(Lookup lookup) const {
    context copy = *this;
    copy.env_.assign(
        [lookup = std::move(lookup)](std::string_view name) mutable -> std::optional<std::string> {
          auto value = lookup(name);
          if constexpr (std::is_pointer_v<decltype(value)>) {
            if (value == nullptr) return std::nullopt;
          }
          return value;
        });
    return copy;
  }

  /// Sends log lines to `sink`: `void(log_level, std::string_view line)`.
  template <class Sink>
  [[nodiscard]] context with_log(Sink sink) const {
    context copy = *this;
    copy.log_.assign(std::move(sink));
    return copy;
  }

  /// Tells policies that the caller waits for a lasting cluster, as `wait_for` does.
  [[nodiscard]] context with_waiting() const {
    context copy = *this;
    copy.waiting_ = true;
    return copy;
  }

  /// When calls must end; the clock's maximum if there is no deadline.
  clock::time_point deadline() const noexcept { return deadline_; }

  /// Whether the caller has cancelled.
  bool cancelled() const {
    for (const auto* each = flags_.get(); each != nullptr; each = each->earlier.get()) {
      if (each->flag->raised.load()) return true;
    }
    return false;
  }

  /// Whether a policy should leave out members that are about to go, and bypass any cache.
  bool waiting() const noexcept { return waiting_; }

  /// Fails once the call is cancelled or past its deadline.
  result<void> may_continue() const {
    if (cancelled()) return error{errc::cancelled, "cancelled"};
    if (clock::now() >= deadline_) return error{errc::timeout, "timed out"};
    return {};
  }

  /// A variable's value, from the process unless `with_env` says otherwise. Empty counts as unset.
  std::optional<std::string> env(std::string_view name) const {
    std::optional<std::string> value = detail::exact_env(*this, name);
    if (value && value->empty()) value.reset();
    return value;
  }

  /// Passes a line to the sink, if there is one.
  void log(log_level level, std::string_view line) const {
    if (log_) log_(level, line);
  }

 private:
  friend std::optional<std::string> detail::exact_env(const context& ctx, std::string_view name);
  friend context detail::without_limits(const context& ctx);
  friend const detail::cancellation_list* detail::flags_of(const context& ctx);

  clock::time_point deadline_ = clock::time_point::max();
  std::shared_ptr<const detail::cancellation_list> flags_;
  detail::callback<std::optional<std::string>(std::string_view)> env_;
  detail::callback<void(log_level, std::string_view)> log_;
  bool has_deadline_ = false;
  bool waiting_ = false;
};

/// Like `context::env`, for the few variables where an empty value has a meaning.
inline std::optional<std::string> detail::exact_env(const context& ctx, std::string_view name) {
  if (ctx.env_) return ctx.env_(name);
  if (const char* own = std::getenv(std::string{name}.c_str())) return own;
  return std::nullopt;
}

/// The variables and the log of `ctx`, without its deadline and its cancellation.
inline context detail::without_limits(const context& ctx) {
  context made;
  made.env_ = ctx.env_;
  made.log_ = ctx.log_;
  return made;
}

inline const detail::cancellation_list* detail::flags_of(const context& ctx) {
  return ctx.flags_.get();
}

namespace detail {

/// If the context cannot be cancelled, a blocked call need not wake up to check.
inline bool can_be_cancelled(const context& ctx) {
  return flags_of(ctx) != nullptr;
}

}  // namespace detail
}  // namespace roster
