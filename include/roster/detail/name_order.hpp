#pragma once

#include <cstddef>
#include <string_view>

#include <roster/detail/text.hpp>

namespace roster::detail {

/// Takes the digits at the front of `text`, and returns them without leading zeros.
constexpr std::string_view take_number(std::string_view& text) {
  while (consume(text, "0")) {
  }
  std::size_t size = 0;
  while (size < text.size() && is_digit(text[size])) ++size;
  const std::string_view digits = text.substr(0, size);
  text.remove_prefix(size);
  return digits;
}

/// Orders names with their numbers by value: elm2 before elm10.
constexpr bool name_less(std::string_view left, std::string_view right) {
  std::string_view a = left;
  std::string_view b = right;
  while (!a.empty() && !b.empty()) {
    if (is_digit(a.front()) && is_digit(b.front())) {
      const std::string_view x = take_number(a);
      const std::string_view y = take_number(b);
      if (x != y) return x.size() == y.size() ? x < y : x.size() < y.size();
    } else if (a.front() == b.front()) {
      a.remove_prefix(1);
      b.remove_prefix(1);
    } else {
      return a < b;
    }
  }
  // Names that differ only in leading zeros still need an order that every member agrees on.
  return a.empty() && b.empty() ? left < right : a.empty();
}

}  // namespace roster::detail
