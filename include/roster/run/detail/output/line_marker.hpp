#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace roster::detail {

/// Joins the text of several writers for one destination, so that no line mixes the text of two
/// writers.
class line_marker {
 public:
  /// `text` with `mark` before each line, and before each state of a progress bar. A line that
  /// another `writer` left unfinished is ended first.
  std::string pass(std::uint64_t writer, std::string_view mark, std::string_view text) {
    std::string out;
    if (text.empty()) return out;
    if (writer != writer_) out = end_line(writer_);
    writer_ = writer;
    while (!text.empty()) {
      const char first = text.front();
      const bool is_break = first == '\n' || first == '\r';
      if (last_ == '\n' ? first != '\r' : last_ == '\r' && !is_break) out += mark;
      const auto is_end = [](char c) { return c == '\n' || c == '\r'; };
      const auto body =
          static_cast<std::size_t>(std::find_if(text.begin(), text.end(), is_end) - text.begin());
      const std::string_view part = text.substr(0, body + 1);
      out += part;
      last_ = part.back();
      text.remove_prefix(part.size());
    }
    return out;
  }

  /// A newline if `writer` has left a line unfinished; else nothing.
  std::string end_line(std::uint64_t writer) {
    if (writer != writer_ || last_ == '\n') return {};
    last_ = '\n';
    return "\n";
  }

 private:
  std::uint64_t writer_ = 0;
  char last_ = '\n';
};

}  // namespace roster::detail
