#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include <roster/result.hpp>

namespace bench {

/// Does the work once, and returns a number that depends on it.
using work = std::function<std::size_t()>;

inline double cpu_seconds(const work& once, std::size_t repeats) {
  const std::clock_t start = std::clock();
  for (std::size_t i = 0; i < repeats; ++i) {
    if (once() == 0) std::abort();
  }
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / static_cast<double>(repeats);
}

/// Each peer's best CPU time in seconds. They take turns, so that all meet the same noise.
inline std::vector<double> race(const std::vector<work>& peers, int rounds, std::size_t repeats) {
  std::vector<double> best(peers.size(), std::numeric_limits<double>::max());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < peers.size(); ++i) {
      best[i] = std::min(best[i], cpu_seconds(peers[i], repeats));
    }
  }
  return best;
}

inline std::string address_of(std::size_t n) {
  using std::to_string;
  return "10." + to_string(128 + n / 65536) + "." + to_string(n / 256 % 256) + "." +
         to_string(n % 256) + ":8470";
}

template <class T>
T must(roster::result<T> outcome) {
  if (!outcome) std::fprintf(stderr, "%s\n", outcome.error().message().c_str());
  return *std::move(outcome);
}

void compare_codecs();
void measure_growth();

}  // namespace bench
