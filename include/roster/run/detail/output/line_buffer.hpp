#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <roster/context.hpp>

namespace roster::detail {

/// Holds a stream's unfinished line back. It lets go of one that is very long and, after a moment,
/// of one that somebody may be waiting to see: a progress bar, or a prompt.
class line_buffer {
 public:
  /// The longest line that is sure to stay whole.
  static constexpr std::size_t longest = std::size_t{256} << 10U;

  /// With `may_prompt`, any unfinished line is taken for a prompt.
  explicit line_buffer(bool may_prompt) : may_prompt_{may_prompt} {}

  /// Takes more of the stream, and returns what is ready to pass on.
  std::string add(std::string_view bytes, clock::time_point now) {
    constexpr std::chrono::milliseconds moment{100};
    std::string ready;
    if (const std::size_t end = bytes.rfind('\n'); end != std::string_view::npos) {
      ready = release().append(bytes.substr(0, end + 1));
      bytes.remove_prefix(end + 1);
      is_bar_ = false;
    }
    held_ += bytes;
    is_bar_ = is_bar_ || bytes.find('\r') != std::string_view::npos;
    if (held_.size() > longest) ready += release();
    if (!held_.empty() && (may_prompt_ || is_bar_)) due_ = std::min(due_, after(now, moment));
    return ready;
  }

  /// When to `release()`; the clock's maximum for never.
  clock::time_point due() const noexcept { return due_; }

  /// Gives up what is held.
  std::string release() {
    due_ = clock::time_point::max();
    return std::exchange(held_, {});
  }

 private:
  std::string held_;
  clock::time_point due_ = clock::time_point::max();
  bool may_prompt_;
  bool is_bar_ = false;
};

}  // namespace roster::detail
