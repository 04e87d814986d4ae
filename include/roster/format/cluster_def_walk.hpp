#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <roster/format/detail/wire_reader.hpp>
#include <roster/task.hpp>

namespace roster {

/// Why some bytes are not a ClusterDef. Unlike `error`, it needs no heap.
struct wire_error {
  const char* message;  ///< A string literal.
  std::size_t offset;   ///< Where the faulty field begins.
};

/// A job as `walk_cluster_def` meets it.
struct job_header {
  std::string_view name;    ///< A view into the bytes.
  std::size_t entries = 0;  ///< The number of tasks that follow.
  std::size_t bytes = 0;    ///< The job's size on the wire, which bounds that of its addresses.
};

namespace detail {

constexpr task read_any_entry(std::string_view bytes, wire_fault& fault) {
  task each;
  for (wire_reader entry{bytes, fault}; entry.next();) {
    if (entry.is_varint(1)) each.index = static_cast<std::int32_t>(entry.varint());
    if (entry.is_bytes(2)) each.address = entry.text();
  }
  return each;
}

/// A short cut for a map entry as libraries write it: a small key, a short ASCII value, no more.
constexpr bool read_usual_entry(std::string_view bytes, task& each) {
  const auto byte = [bytes](std::size_t at) { return static_cast<unsigned char>(bytes[at]); };
  if (bytes.size() < 6 || bytes.size() >= 0x80 || byte(0) != 0x08) return false;
  std::int32_t index = byte(1) & 0x7f;
  std::size_t last = 1;
  if (byte(last) >= 0x80) index |= (byte(++last) & 0x7f) << 7;
  if (byte(last) >= 0x80) index |= (byte(++last) & 0x7f) << 14;
  const std::size_t size = bytes.size() - last - 3;
  if (byte(last) >= 0x80 || byte(last + 1) != 0x12 || byte(last + 2) != size) return false;
  each = {index, {bytes.data() + last + 3, size}};
  return is_ascii(each.address);
}

}  // namespace detail

/// Calls `on_job(job_header)` for each job and then `on_task(task)` for each of its tasks, without
/// allocating. They come as stored: roster's own bytes are in order, while other writers may use
/// any order and repeat an index, in which case the last one counts. Returns the first fault, if
/// any; what preceded it has been visited by then.
template <class OnJob, class OnTask>
[[nodiscard]] constexpr std::optional<wire_error> walk_cluster_def(std::string_view bytes,
                                                                   OnJob&& on_job,
                                                                   OnTask&& on_task) {
  detail::wire_fault fault;
  for (detail::wire_reader cluster{bytes, fault}; cluster.next();) {
    if (!cluster.is_bytes(1)) continue;

    // The name may follow the tasks, so it takes a pass of its own.
    job_header header{{}, 0, cluster.bytes().size()};
    for (detail::wire_reader field{cluster.bytes(), fault}; field.next();) {
      if (field.is_bytes(1)) header.name = field.text();
      if (field.is_bytes(2)) ++header.entries;
    }
    if (fault.what == nullptr) on_job(header);

    for (detail::wire_reader field{cluster.bytes(), fault}; field.next();) {
      if (!field.is_bytes(2)) continue;
      task each;
      if (!detail::read_usual_entry(field.bytes(), each)) {
        each = detail::read_any_entry(field.bytes(), fault);
      }
      if (fault.what == nullptr) on_task(each);
    }
  }
  if (fault.what == nullptr) return std::nullopt;
  return wire_error{fault.what, static_cast<std::size_t>(fault.where - bytes.data())};
}

}  // namespace roster
