#pragma once

#include <chrono>
#include <optional>
#include <string>

#include <roster/end_notice.hpp>

namespace test {

using notice_answer = roster::result<std::optional<roster::end_notice>>;

/// A reader's answer in words, to the nearest minute: `maintenance in 5 min`, `preemption now`,
/// `none`, `absent` or `failed`.
inline std::string in_words(const notice_answer& answer) {
  if (!answer) return answer.error().code() == roster::errc::absent ? "absent" : "failed";
  if (!*answer) return "none";
  const auto left = std::chrono::round<std::chrono::minutes>((*answer)->at - roster::clock::now());
  if (left.count() <= 0) return (*answer)->cause + " now";
  return (*answer)->cause + " in " + std::to_string(left.count()) + " min";
}

inline notice_answer no_notice() {
  return std::optional<roster::end_notice>{};
}

inline notice_answer notice_in(const std::string& cause, int minutes) {
  return std::optional{
      roster::end_notice{cause, roster::clock::now() + std::chrono::minutes{minutes}}};
}

}  // namespace test
