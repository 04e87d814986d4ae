#pragma once

#include <cstdint>
#include <string_view>

namespace roster {

/// One task of a job. It views its address and does not own it.
struct task {
  std::int32_t index = 0;    ///< Its place in the job.
  std::string_view address;  ///< Usually `host:port`.

  /// Tasks are equal when index and address are.
  friend constexpr bool operator==(const task& a, const task& b) {
    return a.index == b.index && a.address == b.address;
  }
  /// The opposite of `==`.
  friend constexpr bool operator!=(const task& a, const task& b) { return !(a == b); }
};

}  // namespace roster
