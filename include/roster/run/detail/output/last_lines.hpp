#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/detail/time.hpp>
#include <roster/detail/utf8.hpp>

namespace roster::detail {

/// Removes the rest of a terminal's escape sequence, whose ESC has been taken, from `text`.
inline void skip_escape_sequence(std::string_view& text) {
  if (consume(text, "[")) {
    while (!text.empty() && text.front() >= ' ' && text.front() < '@') text.remove_prefix(1);
    if (!text.empty()) text.remove_prefix(1);
  } else if (consume(text, "]")) {
    take_field(text, "\a\x1b");
    consume(text, "\\");
  }
}

/// One line as valid UTF-8 without terminal control codes. Only the last state of a progress bar is
/// kept.
inline std::string harmless_line(std::string_view line) {
  while (!line.empty() && is_space(line.back())) line.remove_suffix(1);
  line.remove_prefix(line.rfind('\r') + 1);
  std::string shown;
  while (!line.empty()) {
    if (consume(line, "\x1b")) {
      skip_escape_sequence(line);
      continue;
    }
    const auto lead = static_cast<unsigned char>(line.front());
    const std::string_view letter = line.substr(0, lead >= 0xf0   ? 4
                                                   : lead >= 0xe0 ? 3
                                                   : lead >= 0xc0 ? 2
                                                                  : 1);
    const bool valid = is_utf8(letter);
    const bool high_control = valid && lead == 0xc2 && static_cast<unsigned char>(letter[1]) < 0xa0;
    shown += !valid ? "?" : is_control(line.front()) || high_control ? " " : letter;
    line.remove_prefix(valid ? letter.size() : 1);
  }
  return shown;
}

/// At most 10 lines that are not blank, and 2,000 bytes, with no newline after the last.
inline std::string last_lines_in(std::string_view output) {
  constexpr std::size_t most_lines = 10;
  constexpr std::size_t most_bytes = 2000;
  std::vector<std::string> lines;
  while (!output.empty()) {
    std::string line = harmless_line(take_field(output, "\n"));
    if (!trim(line).empty()) lines.push_back(std::move(line));
  }
  std::string text;
  for (std::size_t i = lines.size() - std::min(lines.size(), most_lines); i < lines.size(); ++i) {
    text.append(text.empty() ? "" : "\n").append(lines[i]);
  }
  if (text.size() <= most_bytes) return text;
  std::size_t first = text.size() - (most_bytes - 3);
  while ((static_cast<unsigned char>(text[first]) & 0xc0U) == 0x80) ++first;
  return text.replace(0, first, "...");
}

/// Remembers the end of a stream, for the report of a failure.
class stream_tail {
 public:
  /// Enough for a deep Python stack.
  static constexpr std::size_t kept = 32768;

  void add(std::string_view bytes) {
    if (tail_.size() > kept + kept / 2) tail_.erase(0, tail_.size() - kept);
    tail_ += bytes;
  }

  /// The last `count` bytes, or as many as are kept.
  std::string_view last(std::size_t count = kept) const {
    return std::string_view{tail_}.substr(tail_.size() - std::min(count, tail_.size()));
  }

 private:
  std::string tail_;
};

struct stream_end {
  std::string text{};
  time_point written_at{};
};

/// The ends of a worker's two streams.
struct last_output {
  stream_end out{};
  stream_end err{};
};

}  // namespace roster::detail
