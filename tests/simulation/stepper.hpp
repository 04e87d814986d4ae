#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "world.hpp"

namespace simulation {

template <class Test>
bool all_of(const std::vector<const process*>& some, Test test) {
  return std::all_of(some.begin(), some.end(), [&](const process* each) { return test(*each); });
}

/// Lets time pass, until a promise is broken.
class stepper {
 public:
  explicit stepper(world& all) : world_{all} {}

  std::size_t steps() const { return steps_; }

  void pass(duration length) {
    pass_until(length, [] { return false; });
  }

  template <class Done>
  bool pass_until(duration longest, Done done) {
    const duration end = world_.time.now() + longest;
    world_.time.after(longest, [] {});
    while (world_.checks.broken().empty() && world_.time.step(end)) {
      world_.checks.require(++steps_ < 1'000'000, "the protocol does not spin");
      world_.checks.running_round();
      if (done()) return true;
    }
    return false;
  }

  /// Checks a promise that something will happen. Returns whether all have been kept.
  template <class Done>
  bool require_within(duration longest, Done done, const char* promise) {
    world_.checks.require(pass_until(longest, done), promise);
    return world_.checks.broken().empty();
  }

 private:
  world& world_;
  std::size_t steps_ = 0;
};

/// For what must happen some time, but has no promised speed.
inline constexpr seconds patience{120};

}  // namespace simulation
