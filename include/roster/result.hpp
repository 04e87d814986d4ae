#pragma once

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <roster/error.hpp>

namespace roster {

template <class T>
class result;

namespace detail {

// Reading the wrong side of a result is a bug in the caller; going on could hand out a wrong rank.
[[noreturn]] inline void abort_on_misread(const std::optional<error>& failure) {
  std::fputs(failure ? "roster: the value of a failed result was read: "
                     : "roster: the error of a successful result was read",
             stderr);
  if (failure) std::fputs(failure->message().c_str(), stderr);
  std::fputs("\n", stderr);
  std::abort();
}

template <class T>
inline constexpr bool is_result = false;

template <class T>
inline constexpr bool is_result<result<T>> = true;

// std::apply calls as std::invoke does, and spares every program <functional>.
template <class Function, class... Value>
decltype(auto) call_with(Function&& function, Value&&... value) {
  return std::apply(std::forward<Function>(function),
                    std::forward_as_tuple(std::forward<Value>(value)...));
}

/// Calls `function` with the value of a success, or with nothing for a `result<void>`.
template <class Success, class Function>
auto call_with_value(Success&& success, Function&& function) {
  if constexpr (std::is_void_v<typename std::decay_t<Success>::value_type>) {
    return call_with(std::forward<Function>(function));
  } else {
    return call_with(std::forward<Function>(function), *std::forward<Success>(success));
  }
}

template <class Result, class Function>
auto result_and_then(Result&& outcome, Function&& next) {
  using next_result = decltype(call_with_value(std::declval<Result>(), std::declval<Function>()));
  static_assert(is_result<next_result>,
                "and_then takes a function that returns a roster::result; for one that returns a "
                "plain value, use transform");
  if (!outcome) return next_result{outcome.error()};
  return call_with_value(std::forward<Result>(outcome), std::forward<Function>(next));
}

template <class Result, class Function,
          class Value = decltype(call_with_value(std::declval<Result>(), std::declval<Function>()))>
result<Value> result_transform(Result&& outcome, Function&& change) {
  if (!outcome) return outcome.error();
  if constexpr (std::is_void_v<Value>) {
    call_with_value(std::forward<Result>(outcome), std::forward<Function>(change));
    return {};
  } else {
    return call_with_value(std::forward<Result>(outcome), std::forward<Function>(change));
  }
}

}  // namespace detail

/// A `T` or an error, with or without exceptions. Reading the value of a failure, or the error of a
/// success, writes the cause to standard error, and aborts.
template <class T>
class [[nodiscard]] result {
 public:
  /// What a success holds.
  using value_type = T;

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

  /// The value of a success. A temporary gives it by value, so a range-for over it is safe.
  ///@{
  T& value() & { return checked(*this); }
  const T& value() const& { return checked(*this); }
  T value() && { return std::move(checked(*this)); }
  T value() const&& { return checked(*this); }
  ///@}

  /// The same. As with `std::optional`, what `->` gives lives only as long as this.
  ///@{
  T& operator*() & { return checked(*this); }
  const T& operator*() const& { return checked(*this); }
  T operator*() && { return std::move(checked(*this)); }
  T* operator->() { return &checked(*this); }
  const T* operator->() const { return &checked(*this); }
  ///@}

  /// The value of a success, else `fallback`.
  T value_or(T fallback) const { return value_.value_or(std::move(fallback)); }

  /// The error of a failure.
  const roster::error& error() const {
    if (!error_) detail::abort_on_misread(error_);
    return *error_;
  }

  /// The result that `next(value)` returns. A failure is passed on, and `next` is not called.
  ///@{
  template <class Next>
  auto and_then(Next&& next) & {
    return detail::result_and_then(*this, std::forward<Next>(next));
  }
  template <class Next>
  auto and_then(Next&& next) const& {
    return detail::result_and_then(*this, std::forward<Next>(next));
  }
  template <class Next>
  auto and_then(Next&& next) && {
    return detail::result_and_then(std::move(*this), std::forward<Next>(next));
  }
  ///@}

  /// A success that holds `change(value)`. A failure is passed on, and `change` is not called.
  ///@{
  template <class Change>
  auto transform(Change&& change) & {
    return detail::result_transform(*this, std::forward<Change>(change));
  }
  template <class Change>
  auto transform(Change&& change) const& {
    return detail::result_transform(*this, std::forward<Change>(change));
  }
  template <class Change>
  auto transform(Change&& change) && {
    return detail::result_transform(std::move(*this), std::forward<Change>(change));
  }
  ///@}

 private:
  template <class MaybeConst>
  static auto& checked(MaybeConst& self) {
    if (!self.value_) detail::abort_on_misread(self.error_);
    return *self.value_;
  }

  std::optional<T> value_;
  std::optional<roster::error> error_;
};

/// Success without a value, or an error.
template <>
class [[nodiscard]] result<void> {
 public:
  /// What a success holds.
  using value_type = void;

  /// A success.
  result() = default;

  /// A failure.
  result(roster::error failure) : error_{std::move(failure)} {}

  /// Whether this is a success.
  bool has_value() const noexcept { return !error_; }
  /// Whether this is a success.
  explicit operator bool() const noexcept { return has_value(); }

  /// Does nothing for a success, and aborts on a failure.
  void value() const {
    if (error_) detail::abort_on_misread(error_);
  }

  /// The error of a failure.
  const roster::error& error() const {
    if (!error_) detail::abort_on_misread(error_);
    return *error_;
  }

  /// The result that `next()` returns. A failure is passed on, and `next` is not called.
  template <class Next>
  auto and_then(Next&& next) const {
    return detail::result_and_then(*this, std::forward<Next>(next));
  }

  /// A success that holds `make()`. A failure is passed on, and `make` is not called.
  template <class Make>
  auto transform(Make&& make) const {
    return detail::result_transform(*this, std::forward<Make>(make));
  }

 private:
  std::optional<roster::error> error_;
};

}  // namespace roster
