#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/message.hpp>
#include <roster/error_member.hpp>

namespace roster {

/// What went wrong, to branch on. Later releases may add values.
enum class errc {
  invalid_input = 1,  ///< An argument, variable or document is malformed.
  absent,             ///< The source, or the value asked for, is not there at all.
  not_found,          ///< The job, task, group or machine named does not exist.
  conflict,           ///< Two things that must agree do not.
  limit_exceeded,     ///< The input is past a documented limit.
  unsupported,        ///< The input is valid, but roster does not handle its kind.
  unauthenticated,    ///< There are no credentials, or they were refused.
  permission_denied,  ///< The caller lacks a permission or a scope.
  untrusted,          ///< A server's certificate was refused.
  unreachable,        ///< No connection could be made.
  unavailable,        ///< A server failed, or a connection broke.
  rate_limited,       ///< A quota is used up for now.
  bad_reply,          ///< A server's answer made no sense.
  not_ready,          ///< The thing exists but cannot be used yet.
  io,                 ///< The operating system refused.
  timeout,            ///< Time ran out.
  cancelled,          ///< The caller cancelled.
};

/// The code's name as it is written in C++, such as `not_found`.
inline std::string to_string(errc code) {
  switch (code) {
    case errc::invalid_input:
      return "invalid_input";
    case errc::absent:
      return "absent";
    case errc::not_found:
      return "not_found";
    case errc::conflict:
      return "conflict";
    case errc::limit_exceeded:
      return "limit_exceeded";
    case errc::unsupported:
      return "unsupported";
    case errc::unauthenticated:
      return "unauthenticated";
    case errc::permission_denied:
      return "permission_denied";
    case errc::untrusted:
      return "untrusted";
    case errc::unreachable:
      return "unreachable";
    case errc::unavailable:
      return "unavailable";
    case errc::rate_limited:
      return "rate_limited";
    case errc::bad_reply:
      return "bad_reply";
    case errc::not_ready:
      return "not_ready";
    case errc::io:
      return "io";
    case errc::timeout:
      return "timeout";
    case errc::cancelled:
      return "cancelled";
  }
  return detail::cat("error ", static_cast<int>(code));
}

class error;

namespace detail {
inline error hinted(error failure, std::string_view hint);
inline error naming(error failure, std::vector<error_member> members);
}  // namespace detail

/// A failure, as a value. Its message is for people and holds no secret.
class error {
 public:
  /// An error that is retryable if its code describes a temporary state.
  error(errc code, std::string message)
      : message_{std::move(message)},
        code_{code},
        retryable_{code == errc::unreachable || code == errc::unavailable ||
                   code == errc::rate_limited || code == errc::not_ready || code == errc::timeout} {
  }

  /// An error for which the caller says whether a retry can help.
  error(errc code, std::string message, bool retryable)
      : message_{std::move(message)}, code_{code}, retryable_{retryable} {}

  /// Copied, moved and destroyed as any value. These are kept out of line, because a copy of them
  /// at each use of a `result` would make programs much slower to compile.
  ///@{
  [[gnu::noinline]] error(const error&) = default;
  [[gnu::noinline]] error(error&&) noexcept = default;
  error& operator=(const error&) = default;
  error& operator=(error&&) noexcept = default;
  [[gnu::noinline]] ~error() = default;
  ///@}

  /// The kind of failure.
  errc code() const noexcept { return code_; }

  /// Whether the same call may succeed later with nothing changed by the caller.
  bool retryable() const noexcept { return retryable_; }

  /// The input, the place in it, the cause and, where one is known, the fix.
  const std::string& message() const noexcept { return message_; }

  /// The fix alone, which `message()` holds too; empty if none is known.
  const std::string& hint() const noexcept { return hint_; }

  /// The members of a meeting that `message()` blames, up to ten for each reason.
  std::vector<error_member> members() const {
    return members_ ? *members_ : std::vector<error_member>{};
  }

  /// The same error with `place` before its message.
  [[gnu::cold]] error within(std::string_view place) const {
    return reworded(detail::cat(place, ": ", message_), hint_);
  }

  /// The same error with `fix` as its hint, and at the end of its message.
  [[gnu::cold]] error with_hint(std::string_view fix) const {
    if (fix.empty()) return *this;
    return reworded(detail::cat(message_, "; ", fix), fix);
  }

  /// The same for a fix in several parts, each a text, an integer or an `option_name`.
  template <class... Parts>
  [[gnu::cold]] error with_hint(detail::piece first, detail::piece second,
                                const Parts&... more) const {
    return with_hint(detail::cat(first, second, more...));
  }

 private:
  friend error detail::hinted(error failure, std::string_view hint);
  friend error detail::naming(error failure, std::vector<error_member> members);

  error reworded(std::string message, std::string_view hint) const {
    error made = detail::hinted({code_, std::move(message), retryable_}, hint);
    made.members_ = members_;
    return made;
  }

  std::string message_;
  std::string hint_;
  std::shared_ptr<const std::vector<error_member>>
      members_;  // Shared, so that a copy is little code.
  errc code_;
  bool retryable_;
};

namespace detail {

/// Sets an error's hint without adding it to the message, for a message that already contains it.
inline error hinted(error failure, std::string_view hint) {
  failure.hint_ += hint;
  return failure;
}

inline error naming(error failure, std::vector<error_member> members) {
  failure.members_ = std::make_shared<const std::vector<error_member>>(std::move(members));
  return failure;
}

/// The message and the hint of `cause`, under another code.
inline error recoded(const error& cause, errc code) {
  return hinted({code, cause.message()}, cause.hint());
}

/// The same, saying whether a retry can help.
inline error recoded(const error& cause, errc code, bool retryable) {
  return hinted({code, cause.message(), retryable}, cause.hint());
}

/// An error whose message is `parts`, joined.
template <class... Parts>
[[gnu::cold]] error fail(errc code, const Parts&... parts) {
  return {code, join_pieces({piece{parts}...})};
}

template <class... Parts>
[[gnu::cold]] error invalid(const Parts&... parts) {
  return {errc::invalid_input, join_pieces({piece{parts}...})};
}

}  // namespace detail
}  // namespace roster
