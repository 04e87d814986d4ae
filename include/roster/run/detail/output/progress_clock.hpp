#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <roster/run/detail/output/last_lines.hpp>

namespace roster::detail {

/// Knows when a host's ranks have last written something that counts as progress.
class progress_clock {
 public:
  /// Only output that holds `text` counts, and so all if it is empty.
  explicit progress_clock(std::string text) : text_{std::move(text)} {}

  void begin(time_point now) {
    silent_since_ = now;
    marks_ = 0;
    has_progressed_ = false;
  }

  /// The stream has just got `count` bytes, which may complete the text.
  void note(const stream_tail& stream, std::size_t count, time_point now) {
    if (!text_.empty() && !contains(stream.last(count + text_.size() - 1), text_)) return;
    has_progressed_ = true;
    restart(now);
  }

  /// The silence so far is not the workers' doing.
  void restart(time_point now) {
    silent_since_ = now;
    ++marks_;
  }

  time_point silent_since() const { return silent_since_; }
  bool has_progressed() const { return has_progressed_; }

  /// It changes whenever a silence ends.
  std::uint64_t marks() const { return marks_; }

 private:
  std::string text_;
  time_point silent_since_;
  std::uint64_t marks_ = 0;
  bool has_progressed_ = false;
};

}  // namespace roster::detail
