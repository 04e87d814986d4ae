#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <roster/detail/text.hpp>

namespace roster::detail {

/// What follows the name in a field of Python's `str.format`, for a count or an ASCII string.
class python_format {
 public:
  static constexpr std::uint32_t widest = 1000;

  /// Reads `[!CONVERSION][:SPEC]`. Nothing if Python refuses it, if it is past `widest`, or if it
  /// is `c`, which would turn a rank into a control character or a shell's punctuation.
  static std::optional<python_format> parse(std::string_view text, bool for_number) {
    python_format format;
    if (contains(text, "{")) return std::nullopt;
    if (consume(text, "!")) {
      const char conversion = take_one(text, "sra");
      if (conversion == 0) return std::nullopt;
      format.quoted_ = !for_number && conversion != 's';
      for_number = false;
    }
    format.numeric_ = for_number;
    if (!text.empty() && !consume(text, ":")) return std::nullopt;
    if (!format.read_spec(text) || !format.suits_value()) return std::nullopt;
    return format;
  }

  /// Whether it is a float's. Those are read only to be refused, and cannot be applied.
  bool floating() const { return contains("eEfFgG%", {&type_, 1}); }

  std::string apply(std::string_view value) const {
    const std::string text = quoted_ ? "'" + std::string{value} + "'" : std::string{value};
    return padded("", text.substr(0, precision_.value_or(widest)));
  }

  std::string apply(std::size_t value) const {
    if (!numeric_) return apply(std::to_string(value));
    std::string lead = sign_ == '+' || sign_ == ' ' ? std::string(1, sign_) : "";
    if (alternate_ && base() != 10) lead += {'0', type_};
    const bool zeros = fill_ == "0" && align_ == '=';
    return padded(lead, digits(value, zeros && width_ > lead.size() ? width_ - lead.size() : 1));
  }

 private:
  static constexpr std::string_view alignments = "<>=^";

  static char take_one(std::string_view& text, std::string_view choices) {
    if (text.empty() || choices.find(text.front()) == std::string_view::npos) return 0;
    const char taken = text.front();
    text.remove_prefix(1);
    return taken;
  }

  static std::string_view take_digits(std::string_view& text) {
    const std::string_view run = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(run.size());
    return run;
  }

  bool take_fill(std::string_view& text) {
    std::size_t size = 1;
    while (size < text.size() && (static_cast<unsigned char>(text[size]) & 0xc0U) == 0x80) ++size;
    if (size >= text.size() || alignments.find(text[size]) == std::string_view::npos) return false;
    fill_ = text.substr(0, size);
    text.remove_prefix(size);
    return true;
  }

  bool read_spec(std::string_view text) {
    const bool filled = take_fill(text);
    align_ = take_one(text, alignments);
    sign_ = take_one(text, "+- ");
    const bool no_negative_zero = consume(text, "z");
    alternate_ = consume(text, "#");
    if (!filled && consume(text, "0")) {
      fill_ = "0";
      if (align_ == 0 && numeric_) align_ = '=';
    }
    if (align_ == 0) align_ = numeric_ ? '>' : '<';
    if (const std::string_view run = take_digits(text); !run.empty()) {
      width_ = parse_unsigned(run, widest).value_or(widest + 1);
    }
    separator_ = take_one(text, ",_");
    if (consume(text, ".")) {
      precision_ = parse_unsigned(take_digits(text), INT32_MAX);
      if (!precision_) return false;
    }
    type_ = take_one(text, numeric_ ? "bdnoxXeEfFgG%" : "s");
    return text.empty() && width_ <= widest && (!no_negative_zero || floating());
  }

  bool suits_value() const {
    if (floating()) return true;
    if (!numeric_) return sign_ == 0 && !alternate_ && separator_ == 0 && align_ != '=';
    return !precision_ && (separator_ == 0 || type_ != 'n') && (separator_ != ',' || base() == 10);
  }

  unsigned base() const {
    if (type_ == 'b') return 2;
    if (type_ == 'o') return 8;
    return to_lower(type_) == 'x' ? 16 : 10;
  }

  std::string digits(std::uint64_t value, std::size_t least) const {
    const std::string_view symbols = type_ == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    const std::size_t group = base() == 10 ? 3 : 4;
    std::string out;
    for (std::size_t count = 0; value != 0 || out.size() < least; ++count, value /= base()) {
      if (separator_ != 0 && count != 0 && count % group == 0) out += separator_;
      out += symbols[static_cast<std::size_t>(value % base())];
    }
    std::reverse(out.begin(), out.end());
    return out;
  }

  std::string padded(const std::string& lead, const std::string& body) const {
    const std::size_t gap = width_ - std::min(width_, lead.size() + body.size());
    const auto fill = [this](std::size_t count) {
      std::string out;
      while (count-- > 0) out += fill_;
      return out;
    };
    if (align_ == '=') return lead + fill(gap) + body;
    const std::size_t left = align_ == '>' ? gap : align_ == '^' ? gap / 2 : 0;
    return fill(left) + lead + body + fill(gap - left);
  }

  std::string fill_ = " ";
  std::size_t width_ = 0;
  std::optional<std::uint32_t> precision_;
  char align_ = 0;
  char sign_ = 0;
  char separator_ = 0;
  char type_ = 0;
  bool alternate_ = false;
  bool numeric_ = false;
  bool quoted_ = false;
};

}  // namespace roster::detail
