#pragma once

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>

#include <roster/context.hpp>

namespace roster::detail {

/// Sleeps until `end`, the deadline or cancellation, whichever comes first.
inline void pause_until(const context& ctx, clock::time_point end) {
  end = std::min(end, ctx.deadline());
  for (auto now = clock::now(); now < end && !ctx.cancelled(); now = clock::now()) {
    std::this_thread::sleep_for(std::min<clock::duration>(end - now, cancellation_latency));
  }
}

/// From 0.75 to 1.25 times `delay`, so that machines that started together drift apart.
inline clock::duration jittered(clock::duration delay) {
  thread_local std::minstd_rand engine{std::random_device{}()};
  const double factor = std::uniform_real_distribution<double>{0.75, 1.25}(engine);
  return scaled(delay, factor);
}

/// The pause before a retry: it doubles with each failure after the first, and is jittered.
inline clock::duration backoff(int failures, clock::duration first, clock::duration longest) {
  return jittered(grown(first, 2, failures - 1, longest));
}

}  // namespace roster::detail
