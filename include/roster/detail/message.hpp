#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include <roster/option_name.hpp>

namespace roster::detail {

/// One part of a message. Parts are joined by one function, so an error costs its caller little
/// code.
class piece {
 public:
  piece(std::string_view text) : text_{text} {}
  piece(const std::string& text) : text_{text} {}
  piece(const char* text) : text_{text} {}
  piece(option_name option) : text_{spell_option ? spell_option(option) : option.in_cpp} {}

  template <class Integer, std::enable_if_t<std::is_integral_v<Integer>, int> = 0>
  piece(Integer number) : number_{static_cast<std::int64_t>(number)}, kind_{kind::number} {
    static_assert(!std::is_same_v<Integer, char>, "a char would print as its code");
  }

  friend piece quote(std::string_view text);

  void append_to(std::string& out) const {
    if (kind_ == kind::plain) {
      out += text_;
    } else if (kind_ == kind::number) {
      append_number(out);
    } else {
      append_quoted(out);
    }
  }

 private:
  enum class kind : unsigned char { plain, number, quoted };

  void append_number(std::string& out) const {
    char digits[20];
    std::size_t first = sizeof digits;
    auto rest = static_cast<std::uint64_t>(number_);
    if (number_ < 0) {
      out += "-";
      rest = 0 - rest;
    }
    do {
      digits[--first] = static_cast<char>('0' + rest % 10);
      rest /= 10;
    } while (rest != 0);
    out.append(digits + first, sizeof digits - first);
  }

  void append_quoted(std::string& out) const {
    constexpr std::size_t longest = 200;
    out += "\"";
    for (std::size_t i = 0; i < text_.size() && i < longest; ++i) {
      const auto byte = static_cast<unsigned char>(text_[i]);
      if (byte >= 0x20 && byte < 0x7f) {
        out.append(&text_[i], 1);
      } else {
        constexpr std::string_view hex = "0123456789abcdef";
        const char escape[] = {'\\', 'x', hex[byte >> 4U], hex[byte & 0xfU]};
        out.append(escape, sizeof escape);
      }
    }
    out += text_.size() > longest ? "...\"" : "\"";
  }

  std::string_view text_;
  std::int64_t number_ = 0;
  kind kind_ = kind::plain;
};

/// Someone's input, fit for a message: in quotes, cut short, with invisible bytes spelt out.
inline piece quote(std::string_view text) {
  piece quoted{text};
  quoted.kind_ = piece::kind::quoted;
  return quoted;
}

[[gnu::noinline]] inline std::string join_pieces(std::initializer_list<piece> pieces) {
  std::string out;
  for (const piece& part : pieces) part.append_to(out);
  return out;
}

/// Joins texts and integers.
template <class... Parts>
std::string cat(const Parts&... parts) {
  return join_pieces({piece{parts}...});
}

/// Lists items in a message, naming only the first few.
class short_list {
 public:
  void add(piece item) {
    if (++count_ > shown) return;
    if (count_ > 1) text_ += ", ";
    item.append_to(text_);
  }

  bool empty() const { return count_ == 0; }

  std::string str() const {
    if (count_ == 0) return "none";
    return count_ > shown ? cat(text_, " and ", count_ - shown, " more") : text_;
  }

 private:
  static constexpr std::size_t shown = 10;
  std::string text_;
  std::size_t count_ = 0;
};

}  // namespace roster::detail
