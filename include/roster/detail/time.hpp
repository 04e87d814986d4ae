#pragma once

#include <chrono>
#include <cstdint>

// All arithmetic on time that a caller's value can reach. It stops at the ends of the clock's
// range, so that "for ever" stays for ever.
namespace roster::detail {

using duration = std::chrono::steady_clock::duration;
using time_point = std::chrono::steady_clock::time_point;

/// A length of time in the clock's unit. NaN counts as zero.
template <class Rep, class Period>
constexpr duration in_clock_units(std::chrono::duration<Rep, Period> length) {
  constexpr auto most = static_cast<double>(duration::max().count());
  const double ticks = std::chrono::duration<double, duration::period>{length}.count();
  if (ticks >= most) return duration::max();
  if (ticks > -most) return duration{static_cast<duration::rep>(ticks)};
  return ticks <= -most ? duration::min() : duration::zero();
}

constexpr duration in_clock_units(duration length) {
  return length;
}

/// `length` times `factor`.
constexpr duration scaled(duration length, double factor) {
  return in_clock_units(length * factor);
}

/// `first`, multiplied `times` times by `factor`, up to `longest`.
constexpr duration grown(duration first, double factor, std::int64_t times, duration longest) {
  for (; times > 0 && first < longest; --times) first = scaled(first, factor);
  return first < longest ? first : longest;
}

/// `start` plus `length`.
constexpr time_point after(time_point start, duration length) {
  if (length.count() >= 0 && start > time_point::max() - length) return time_point::max();
  if (length.count() < 0 && start < time_point::min() - length) return time_point::min();
  return start + length;
}

/// `length` from now.
inline time_point from_now(duration length) {
  return after(std::chrono::steady_clock::now(), length);
}

/// How long it is from `now`, a reading of the clock, until `end`; zero if that has passed.
constexpr duration time_left(time_point now, time_point end) {
  if (end <= now) return duration::zero();
  return end >= after(now, duration::max()) ? duration::max() : end - now;
}

}  // namespace roster::detail
