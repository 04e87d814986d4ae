#pragma once

#include <poll.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <future>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <roster/listing.hpp>

#include "support/test.hpp"

// For tests whose members are threads of one process.
namespace test {

/// A user's own policy. Member N is at 127.0.0.(N + 1).
struct loopback_rack {
  roster::result<roster::resolution> resolve(const roster::context&) const {
    roster::listing members{"the rack"};
    for (std::size_t i = 0; i < size; ++i) members.add({"127.0.0." + std::to_string(i + 1)});
    return members.finish();
  }

  std::size_t size;
};

/// It is metered, so that only a leader reads it.
struct metered_thrower {
  roster::result<roster::resolution> resolve(const roster::context&) const {
    throw std::runtime_error{"it is down"};
  }
  bool metered() const { return true; }
};

/// What `work(i)` gives for each `i` below `count`.
template <class Work>
auto side_by_side(std::size_t count, Work work) {
  std::vector<std::future<decltype(work(0))>> threads;
  for (std::size_t i = 0; i < count; ++i)
    threads.push_back(std::async(std::launch::async, work, i));
  std::vector<decltype(work(0))> answers;
  answers.reserve(count);
  for (auto& each : threads) answers.push_back(each.get());
  return answers;
}

/// The members of an error on one line: `gone worker:1 oak, busy worker:2 fir`.
inline std::string blamed(const std::optional<roster::error>& why) {
  constexpr std::array faults{"missing", "busy",      "left",       "gone",
                              "silent",  "timed_out", "ended_round"};
  if (!why) return "no error";
  std::string text;
  for (const roster::error_member& each : why->members()) {
    text += roster::detail::cat(text.empty() ? "" : ", ",
                                faults.at(static_cast<std::size_t>(each.fault)), " ", each.job, ":",
                                each.index, " ", each.host);
  }
  return text;
}

inline bool is_readable(int descriptor, std::chrono::milliseconds patience) {
  pollfd wanted{descriptor, POLLIN, 0};
  return ::poll(&wanted, 1, static_cast<int>(patience.count())) == 1;
}

}  // namespace test
