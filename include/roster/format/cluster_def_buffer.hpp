#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <roster/detail/utf8.hpp>
#include <roster/format/detail/wire_writer.hpp>
#include <roster/task.hpp>

// Encoding without a heap. `Jobs` is a `cluster_spec`, or any range of `job_view`.
namespace roster {

class cluster_spec;

/// A job whose name and tasks lie elsewhere.
class job_view {
 public:
  /// Over `count` tasks, which must be in rising order of index.
  constexpr job_view(std::string_view name, const task* tasks, std::size_t count)
      : name_{name}, begin_{tasks}, end_{tasks + count} {}

  /// Over a whole array of them.
  template <std::size_t Count>
  constexpr job_view(std::string_view name, const task (&tasks)[Count])
      : job_view{name, tasks, Count} {}

  /// A temporary array is refused, because it would be gone before the view is used.
  template <std::size_t Count>
  job_view(std::string_view name, const task (&&tasks)[Count]) = delete;

  /// A job without tasks.
  constexpr job_view(std::string_view name) : job_view{name, nullptr, 0} {}

  /// The job's name.
  constexpr std::string_view name() const noexcept { return name_; }
  /// The first task.
  constexpr const task* begin() const noexcept { return begin_; }
  /// Past the last task.
  constexpr const task* end() const noexcept { return end_; }

 private:
  std::string_view name_;
  const task* begin_;
  const task* end_;
};

/// How encoding into a buffer ended.
enum class encode_status {
  ok,                  ///< The bytes are in the buffer.
  buffer_too_small,    ///< The size needed is reported.
  jobs_out_of_order,   ///< Names must differ, and rise bytewise.
  tasks_out_of_order,  ///< Indices must differ, rise, and not be negative.
  not_utf8,            ///< A name or an address is not UTF-8, which protobuf requires.
};

/// The outcome of encoding into a buffer. After a failure the buffer is untouched.
struct [[nodiscard]] encode_result {
  encode_status status;  ///< Whether it worked, or why not.
  std::size_t size;      ///< The bytes written or needed; 0 if the jobs were refused.

  /// Whether the bytes are in the buffer.
  constexpr explicit operator bool() const noexcept { return status == encode_status::ok; }
};

namespace detail {

template <class Jobs>
constexpr encode_status check_encodable(const Jobs& jobs) {
  bool first = true;
  std::string_view last_name;
  for (const auto& tasks : jobs) {
    if (!first && tasks.name() <= last_name) return encode_status::jobs_out_of_order;
    if (!is_utf8(tasks.name())) return encode_status::not_utf8;
    first = false;
    last_name = tasks.name();
    std::int32_t last_index = -1;
    for (const task each : tasks) {
      if (each.index <= last_index) return encode_status::tasks_out_of_order;
      if (!is_utf8(each.address)) return encode_status::not_utf8;
      last_index = each.index;
    }
  }
  return encode_status::ok;
}

}  // namespace detail

/// The exact size of the ClusterDef of `jobs`.
template <class Jobs>
constexpr std::size_t cluster_def_size(const Jobs& jobs) {
  return detail::jobs_size(jobs);
}

/// Writes the ClusterDef of `jobs` to a buffer of `char`, `unsigned char` or `std::byte`.
template <class Jobs, class Byte>
encode_result encode_cluster_def(const Jobs& jobs, Byte* buffer, std::size_t capacity) {
  if constexpr (!std::is_same_v<Jobs, cluster_spec>) {
    const encode_status status = detail::check_encodable(jobs);
    if (status != encode_status::ok) return {status, 0};
  }
  const std::size_t size = cluster_def_size(jobs);
  if (size > capacity) return {encode_status::buffer_too_small, size};
  detail::wire_writer<Byte>{buffer}.jobs(jobs);
  return {encode_status::ok, size};
}

/// The ClusterDef of a `constexpr` array of `job_view`, as a `std::array` made by the compiler.
template <const auto& Jobs, class Byte = char>
constexpr auto cluster_def_array() {
  constexpr encode_status status = detail::check_encodable(Jobs);
  static_assert(status != encode_status::jobs_out_of_order, "job names must differ and rise");
  static_assert(status != encode_status::tasks_out_of_order, "indices must rise from 0 or more");
  static_assert(status != encode_status::not_utf8, "names and addresses must be UTF-8");
  std::array<Byte, cluster_def_size(Jobs)> bytes{};
  detail::wire_writer<Byte, true>{bytes.data()}.jobs(Jobs);
  return bytes;
}

}  // namespace roster
