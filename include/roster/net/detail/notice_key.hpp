#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include <roster/end_notice.hpp>
#include <roster/net/detail/request_slots.hpp>
#include <roster/os/detail/utc_time.hpp>

namespace roster::detail {

/// What a key of a cloud's metadata says: no end, or one at a time of the server's clock.
using announced_end = std::optional<std::time_t>;

/// The time of an end for which none is promised.
inline constexpr std::time_t any_moment = 0;

inline announced_end at_any_moment_if(bool ends) {
  return ends ? announced_end{any_moment} : std::nullopt;
}

inline error unknown_value(std::string_view value) {
  return fail(errc::bad_reply, "the value ", quote(value), " is not understood");
}

/// Converts a time that a reply gives. It goes by the reply's `Date`, since this machine's clock
/// may be off, and errs on the early side.
inline clock::time_point on_own_clock(std::time_t theirs, const net::response& reply,
                                      clock::time_point asked_at) {
  const std::time_t their_now =
      parse_http_date(reply.find_header("Date")).value_or(std::time(nullptr));
  // The server's clock is up to a second past what it says.
  const std::chrono::duration<double> left{static_cast<double>(theirs - their_now - 1)};
  return after(asked_at, in_clock_units(left));
}

/// Whether a time of the server's lies before this machine's boot, where the steady clock starts.
/// An event is still listed for a while after the reboot that it caused.
inline bool is_before_boot(std::time_t theirs, const net::response& reply) {
  return on_own_clock(theirs, reply, clock::now()) < clock::time_point{};
}

/// What is known of one key that may announce this machine's end.
class notice_key {
 public:
  using parser = result<announced_end> (*)(const net::response&);

  notice_key(std::string_view path, parser parse) : path_{path}, parse_{parse} {}

  std::string_view path() const { return path_; }

  /// A failure leaves in force what the key said before.
  void take(const request_slots::outcome& got) {
    const result<announced_end> said = got.reply ? parse_(*got.reply) : got.reply.error();
    if (!said) {
      failure_ = said.error();
      return;
    }
    failure_.reset();
    has_answered_ = true;
    if (const announced_end& end = *said) {
      note(*end, on_own_clock(*end, *got.reply, got.asked_at), got.asked_at);
    } else {
      at_.reset();
      last_clear_ = got.asked_at;
    }
  }

  /// The earliest moment of the end, if the key announces one.
  const std::optional<clock::time_point>& at() const { return at_; }

  std::optional<end_notice> notice(const char* cause) const {
    if (!at_) return std::nullopt;
    return end_notice{cause, *at_};
  }

  /// When it last announced nothing.
  const std::optional<clock::time_point>& last_clear() const { return last_clear_; }

  bool has_answered() const { return has_answered_; }

  /// Why the latest request failed.
  std::optional<error> failure() const {
    if (!failure_) return std::nullopt;
    return failure_->within(cat("reading the metadata key ", path_));
  }

 private:
  // Each sighting of one announcement gives a slightly different moment, which is no news.
  void note(std::time_t announced, clock::time_point converted, clock::time_point asked_at) {
    constexpr std::chrono::seconds jitter{2};
    const clock::time_point at = std::max(converted, asked_at);
    if (!at_ || announced != announced_ || after(at, jitter) < *at_) at_ = at;
    announced_ = announced;
  }

  std::string_view path_;
  parser parse_;
  std::time_t announced_ = any_moment;
  std::optional<clock::time_point> at_;
  std::optional<clock::time_point> last_clear_;
  std::optional<error> failure_ = error{errc::timeout, "there is no answer yet"};
  bool has_answered_ = false;
};

}  // namespace roster::detail
