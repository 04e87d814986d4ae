#pragma once

#include <type_traits>
#include <utility>

#include <roster/context.hpp>
#include <roster/detail/exception_mode.hpp>
#include <roster/resolution.hpp>

namespace roster {
namespace detail {

template <class T>
using resolve_type = decltype(std::declval<T&>().resolve(std::declval<const context&>()));

template <class T, class = void>
inline constexpr bool has_resolve = false;

template <class T>
inline constexpr bool has_resolve<T, std::void_t<resolve_type<T>>> = true;

}  // namespace detail

/// Whether `T` has `result<resolution> resolve(const context&)`.
template <class T, class = void>
inline constexpr bool is_policy_v = false;

template <class T>
inline constexpr bool is_policy_v<T, std::void_t<detail::resolve_type<T>>> =
    std::is_same_v<detail::resolve_type<T>, result<resolution>>;

namespace detail {

template <class T>
constexpr bool require_policy() {
  static_assert(has_resolve<T>, "a roster policy needs a member resolve(const roster::context&)");
  static_assert(!has_resolve<T> || is_policy_v<T>,
                "a roster policy's resolve() must return roster::result<roster::resolution>");
  return true;
}

/// For a policy that is reached through a resolver that may be const.
template <class T>
constexpr bool require_callable() {
  static_assert(!has_resolve<std::remove_const_t<T>> || has_resolve<T>,
                "this roster policy's resolve() is not const, so it cannot be used through a const "
                "resolver; drop the const, or wrap the policy in roster::cached");
  return true;
}

}  // namespace detail
}  // namespace roster
