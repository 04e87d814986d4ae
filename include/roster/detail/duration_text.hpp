#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include <roster/detail/message.hpp>
#include <roster/detail/time.hpp>

namespace roster::detail {

inline std::int64_t whole_milliseconds(duration length) {
  return std::chrono::round<std::chrono::milliseconds>(length).count();
}

/// Such as `0.4 s`, `12 min 5 s` or `3 d 4 h`.
inline std::string in_words(duration length) {
  const auto tenths = whole_milliseconds(length) / 100;
  const auto seconds = tenths / 10;
  if (seconds < 60) return cat(seconds, ".", tenths % 10, " s");
  if (seconds < 3600) return cat(seconds / 60, " min ", seconds % 60, " s");
  if (seconds < 86400) return cat(seconds / 3600, " h ", seconds / 60 % 60, " min");
  return cat(seconds / 86400, " d ", seconds / 3600 % 24, " h");
}

/// Such as `in 12 min 5 s`, of an end that has been announced.
inline std::string when_in_words(duration left) {
  return left < std::chrono::seconds{1} ? "at any moment" : "in " + in_words(left);
}

}  // namespace roster::detail
