#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <roster/detail/hash.hpp>
#include <roster/detail/text.hpp>
#include <roster/result.hpp>

namespace roster {

/// Names one task of a cluster.
struct task_id {
  std::string job;         ///< Such as `worker`.
  std::int32_t index = 0;  ///< Its place in that job.

  /// Ids compare by job name, then by index.
  ///@{
  friend bool operator==(const task_id& a, const task_id& b) {
    return a.index == b.index && a.job == b.job;
  }
  friend bool operator!=(const task_id& a, const task_id& b) { return !(a == b); }
  friend bool operator<(const task_id& a, const task_id& b) {
    return a.job == b.job ? a.index < b.index : a.job < b.job;
  }
  ///@}
};

/// `JOB:INDEX`.
inline std::string to_string(const task_id& id) {
  return detail::cat(id.job, ":", id.index);
}

/// Reads `JOB:INDEX`.
inline result<task_id> parse_task_id(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const auto index = detail::parse_index(text.substr(colon + 1));
  if (colon == std::string_view::npos || colon == 0 || !index) {
    return detail::invalid(detail::quote(text), " is not a task")
        .with_hint("write JOB:INDEX, as in worker:0");
  }
  return task_id{std::string{text.substr(0, colon)}, *index};
}

}  // namespace roster

/// Lets a task's id be the key of an unordered container.
template <>
struct std::hash<roster::task_id> {
  std::size_t operator()(const roster::task_id& key) const noexcept {
    return roster::detail::hash_of(key.job, static_cast<std::uint64_t>(key.index));
  }
};
