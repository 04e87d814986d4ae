#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

#include <roster/context.hpp>

namespace roster::detail {

/// The pause between two looks at a source whose quota `members` processes share. Together they
/// then ask about 20 times a second, until the pause reaches its limit of a minute.
inline clock::duration shared_poll_interval(std::size_t members) {
  const auto capped = static_cast<int>(std::clamp<std::size_t>(members, 20, 1200));
  return std::chrono::milliseconds{50} * capped;
}

}  // namespace roster::detail
