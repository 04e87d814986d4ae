#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <roster/task.hpp>

// The one ClusterDef encoder. It takes any range of jobs that have name() and iterate over tasks,
// and writes forward into memory whose size was computed first.
namespace roster::detail {

// Field numbers are all below 16, so a tag is one byte.
constexpr unsigned varint_tag(unsigned field) {
  return field << 3U;
}

constexpr unsigned bytes_tag(unsigned field) {
  return field << 3U | 2U;
}

constexpr std::size_t varint_size(std::size_t value) {
  std::size_t size = 1;
  for (; value >= 0x80; value >>= 7U) ++size;
  return size;
}

constexpr std::size_t bytes_field_size(std::size_t payload) {
  return 1 + varint_size(payload) + payload;
}

constexpr std::size_t entry_size(const task& each) {
  return 1 + varint_size(static_cast<std::size_t>(each.index)) +
         bytes_field_size(each.address.size());
}

template <class Job>
constexpr std::size_t job_def_size(const Job& tasks) {
  std::size_t size = tasks.name().empty() ? 0 : bytes_field_size(tasks.name().size());
  for (const task each : tasks) size += bytes_field_size(entry_size(each));
  return size;
}

template <class Jobs>
constexpr std::size_t jobs_size(const Jobs& jobs) {
  std::size_t size = 0;
  for (const auto& each : jobs) size += bytes_field_size(job_def_size(each));
  return size;
}

/// Writes fields at a moving position. memcpy is barred from constant expressions, hence the flag.
template <class Byte, bool AtCompileTime = false>
class wire_writer {
  static_assert(sizeof(Byte) == 1, "the buffer must hold char, unsigned char or std::byte");

 public:
  constexpr explicit wire_writer(Byte* out) : out_{out} {}

  constexpr void field(unsigned tag, std::size_t value) {
    *out_++ = static_cast<Byte>(tag);
    for (; value >= 0x80; value >>= 7U) *out_++ = static_cast<Byte>((value & 0x7fU) | 0x80U);
    *out_++ = static_cast<Byte>(value);
  }

  constexpr void text(unsigned number, std::string_view value) {
    field(bytes_tag(number), value.size());
    if constexpr (AtCompileTime) {
      for (const char c : value) *out_++ = static_cast<Byte>(c);
    } else if (!value.empty()) {
      std::memcpy(out_, value.data(), value.size());
      out_ += value.size();
    }
  }

  template <class Jobs>
  constexpr void jobs(const Jobs& all) {
    for (const auto& tasks : all) {
      field(bytes_tag(1), job_def_size(tasks));
      if (!tasks.name().empty()) text(1, tasks.name());
      for (const task each : tasks) {
        field(bytes_tag(2), entry_size(each));
        field(varint_tag(1), static_cast<std::size_t>(each.index));
        text(2, each.address);
      }
    }
  }

 private:
  Byte* out_;
};

}  // namespace roster::detail
