#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

// Python's floating-point formats of a whole number. `printf` would depend on the locale.
namespace roster::detail {

struct float_text {
  std::uint64_t whole;
  std::string rest;  // The point, the fraction, and an exponent or a percent sign.
};

struct significant_digits {
  std::string digits;
  std::size_t exponent;
};

/// Rounds to `count` digits, and a tie to the even one.
inline significant_digits round_to_digits(std::uint64_t value, std::size_t count) {
  const std::size_t size = std::to_string(value).size();
  std::uint64_t unit = 1;
  for (std::size_t i = count; i < size; ++i) unit *= 10;
  std::uint64_t kept = value / unit;
  if (value % unit * 2 + kept % 2 > unit) ++kept;
  std::string digits = std::to_string(kept);
  const std::size_t exponent = digits.size() > count ? size : size - 1;
  digits.resize(count, '0');
  return {digits, exponent};
}

/// `type` is one of `eEfFgG%`.
inline float_text as_float(std::uint64_t value, char type, std::size_t precision, bool alternate) {
  const bool general = type == 'g' || type == 'G';
  const auto point = [=](std::string fraction) {
    if (general && !alternate) fraction.erase(fraction.find_last_not_of('0') + 1);
    return fraction.empty() && !alternate ? fraction : "." + fraction;
  };
  if (type == 'f' || type == 'F') return {value, point(std::string(precision, '0'))};
  if (type == '%') return {value * 100, point(std::string(precision, '0')) + "%"};

  const std::size_t count = general ? std::max<std::size_t>(precision, 1) : precision + 1;
  const auto [digits, exponent] = round_to_digits(value, count);
  if (general && exponent < count) return {value, point(digits.substr(exponent + 1))};
  return {static_cast<std::uint64_t>(digits.front() - '0'),
          point(digits.substr(1)) + (type == 'e' || type == 'g' ? "e+" : "E+") +
              (exponent < 10 ? "0" : "") + std::to_string(exponent)};
}

}  // namespace roster::detail
