#pragma once

#include <type_traits>
#include <utility>

#include <roster/detail/exception_mode.hpp>
#include <roster/end_notice.hpp>

namespace roster::detail {

template <class T, class = void>
inline constexpr bool has_notices = false;

template <class T>
inline constexpr bool has_notices<
    T, std::enable_if_t<
           std::is_convertible_v<decltype(std::declval<const T&>().notices()), notice_reader>>> =
    true;

inline namespace ROSTER_DETAIL_MODE {

/// The policy's reader of notices, or an empty one.
template <class Policy>
notice_reader notices_of([[maybe_unused]] const Policy& policy) {
  if constexpr (has_notices<Policy>) {
    return policy.notices();
  } else {
    return {};
  }
}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace roster::detail
