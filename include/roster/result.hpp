#pragma once

#include <cstdlib>
#include <optional>
#include <type_traits>
#include <utility>

#include <roster/error.hpp>

namespace roster {
namespace detail {

// Reading the wrong side of a result is a bug in the caller; going on could hand out a wrong rank.
template <class Optional>
auto& held(Optional& optional) {
  if (!optional) std::abort();
  return *optional;
}

}  // namespace detail

/// A `T` or an error, with or without exceptions. Reading the one that is not there aborts.
template <class T>
class [[nodiscard]] result {
 public:
  /// A success, from anything that converts to `T`.
  template <class U = T, std::enable_if_t<std::is_convertible_v<U, T> &&
                                              !std::is_same_v<std::decay_t<U>, result>,
                                          int> = 0>
  result(U&& value)  // NOLINT(bugprone-forwarding-reference-overload): constrained above
      : value_{std::in_place, std::forward<U>(value)} {}

  /// A failure.
  result(roster::error failure) : error_{std::move(failure)} {}

  /// Whether this is a success.
  bool has_value() const noexcept { return value_.has_value(); }
  /// Whether this is a success.
  explicit operator bool() const noexcept { return has_value(); }

  /// The value of a success. As with `std::optional`, what `->` gives lives only as long as this.
  ///@{
  T& operator*() & { return detail::held(value_); }
  const T& operator*() const& { return detail::held(value_); }
  T operator*() && { return std::move(detail::held(value_)); }
  T* operator->() { return &detail::held(value_); }
  const T* operator->() const { return &detail::held(value_); }
  ///@}

  /// The value of a success, else `fallback`.
  T value_or(T fallback) const { return value_.value_or(std::move(fallback)); }

  /// The error of a failure.
  const roster::error& error() const { return detail::held(error_); }

 private:
  std::optional<T> value_;
  std::optional<roster::error> error_;
};

/// Success without a value, or an error.
template <>
class [[nodiscard]] result<void> {
 public:
  /// A success.
  result() = default;

  /// A failure.
  result(roster::error failure) : error_{std::move(failure)} {}

  /// Whether this is a success.
  bool has_value() const noexcept { return !error_; }
  /// Whether this is a success.
  explicit operator bool() const noexcept { return has_value(); }

  /// The error of a failure.
  const roster::error& error() const { return detail::held(error_); }

 private:
  std::optional<roster::error> error_;
};

}  // namespace roster
