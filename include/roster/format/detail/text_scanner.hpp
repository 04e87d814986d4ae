#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <roster/detail/text.hpp>
#include <roster/detail/utf8.hpp>
#include <roster/result.hpp>

namespace roster::detail {

/// The tokens of protobuf's text format.
class text_scanner {
 public:
  explicit text_scanner(std::string_view text) : rest_{text} { skip_blank(); }

  bool at_end() const { return rest_.empty(); }
  std::size_t line() const { return line_; }

  /// Takes a punctuation mark if it is next.
  bool accept(std::string_view mark) {
    if (!consume(rest_, mark)) return false;
    skip_blank();
    return true;
  }

  /// Takes an identifier if it is next.
  bool accept_word(std::string_view word) { return next_word() == word && accept(word); }

  error expected(std::string_view what) const {
    std::string_view ahead = rest_;
    const piece found = at_end() ? piece{"the end"} : quote(take_word(ahead));
    return invalid("line ", line_, ": expected ", what, " but found ", found);
  }

  /// A task index: decimal, octal or hexadecimal.
  result<std::int32_t> index() {
    const std::string_view word = next_word();
    std::string_view digits = word;
    unsigned base = starts_with(digits, "0") ? 8 : 10;
    if (consume(digits, "0x") || consume(digits, "0X")) base = 16;
    const auto value = parse_unsigned(digits, INT32_MAX, base);
    if (!value) return expected("an index from 0 to 2147483647");
    accept(word);
    return static_cast<std::int32_t>(*value);
  }

  /// One or more adjacent string literals, joined.
  result<std::string> string() {
    if (!at_quote()) return expected("a string in quotes");
    const std::size_t first_line = line_;
    std::string value;
    while (at_quote()) {
      const char mark = take();
      while (!at_end() && rest_.front() != mark && rest_.front() != '\n') {
        const char c = take();
        if (c != '\\') {
          value += c;
        } else if (!append_escape(value)) {
          return invalid("line ", line_, ": a string has a bad escape");
        }
      }
      if (!accept({&mark, 1})) return invalid("line ", line_, ": a string is not closed");
    }
    if (!is_utf8(value)) return invalid("line ", first_line, ": a string is not UTF-8");
    return value;
  }

 private:
  bool at_quote() const { return starts_with(rest_, "\"") || starts_with(rest_, "'"); }

  char take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  std::string_view next_word() const {
    std::size_t size = 0;
    while (size < rest_.size() && made_of(rest_.substr(size, 1), "_.")) ++size;
    return rest_.substr(0, size);
  }

  void skip_blank() {
    for (bool comment = false; !at_end(); take()) {
      const char c = rest_.front();
      if (c == '\n') ++line_;
      comment = c == '#' || (comment && c != '\n');
      if (!comment && !is_space(c)) return;
    }
  }

  std::optional<std::uint32_t> take_digits(unsigned base, std::size_t fewest, std::size_t most) {
    std::size_t size = 0;
    while (size < most && size < rest_.size() && digit_value(rest_[size]) < base) ++size;
    if (size < fewest) return std::nullopt;
    const auto value = parse_unsigned(rest_.substr(0, size), UINT32_MAX, base);
    rest_.remove_prefix(size);
    return value;
  }

  bool append_code_point(std::string& value, std::size_t digits) {
    std::uint32_t point = take_digits(16, digits, digits).value_or(UINT32_MAX);
    if (!is_scalar_value(point) && consume(rest_, "\\u")) {
      point = join_surrogates(point, take_digits(16, 4, 4).value_or(0));
    }
    if (is_scalar_value(point)) append_utf8(value, point);
    return is_scalar_value(point);
  }

  bool append_escape(std::string& value) {
    constexpr std::string_view letters = "abfnrtv\\?'\"";
    constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\?'\"";
    if (at_end()) return false;
    if (letters.find(rest_.front()) != std::string_view::npos) {
      value += meanings[letters.find(take())];
      return true;
    }
    if (consume(rest_, "u")) return append_code_point(value, 4);
    if (consume(rest_, "U")) return append_code_point(value, 8);
    const auto byte = consume(rest_, "x") ? take_digits(16, 1, 2) : take_digits(8, 1, 3);
    if (byte) value += static_cast<char>(*byte & 0xffU);
    return byte.has_value();
  }

  std::string_view rest_;
  std::size_t line_ = 1;
};

}  // namespace roster::detail
