#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <roster/detail/hash.hpp>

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

/// Lets a task be the key of an unordered container.
template <>
struct std::hash<roster::task> {
  std::size_t operator()(const roster::task& key) const noexcept {
    return roster::detail::hash_of(key.address, static_cast<std::uint64_t>(key.index));
  }
};
