#pragma once

#include <type_traits>
#include <utility>

namespace roster::detail {

template <class T, class = void>
inline constexpr bool says_if_metered = false;

template <class T>
inline constexpr bool says_if_metered<
    T, std::enable_if_t<std::is_same_v<decltype(std::declval<const T&>().metered()), bool>>> = true;

/// Whether asking a policy spends a quota that all members share, as asking a cloud's API does. A
/// policy says so with a member `bool metered() const`. In a meeting, only a few members then read
/// the source.
template <class Policy>
bool is_metered([[maybe_unused]] const Policy& policy) {
  if constexpr (says_if_metered<Policy>) {
    return policy.metered();
  } else {
    return false;
  }
}

}  // namespace roster::detail
