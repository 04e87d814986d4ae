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

/// Whether both lengths in a task's entry take one byte and its index at most three, as is usual.
constexpr bool is_small(const task& each) {
  return each.address.size() < 0x80 - 6 && each.index < 1 << 21;
}

constexpr std::size_t small_entry_size(const task& each) {
  return 4U + (each.index >= 1 << 7) + (each.index >= 1 << 14) + each.address.size();
}

template <class Job>
constexpr std::size_t job_def_size(const Job& tasks) {
  std::size_t size = tasks.name().empty() ? 0 : bytes_field_size(tasks.name().size());
  for (const task each : tasks) {
    size += is_small(each) ? 2 + small_entry_size(each) : bytes_field_size(entry_size(each));
  }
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
    } else {
      copy(value.data(), value.size());
      out_ += value.size();
    }
  }

  /// `size` is that job's `job_def_size`.
  template <class Job>
  constexpr void job(const Job& tasks, std::size_t size) {
    // A store through a char pointer may change any member, so the loop works on a local copy.
    wire_writer local = *this;
    local.field(bytes_tag(1), size);
    if (!tasks.name().empty()) local.text(1, tasks.name());
    for (const task each : tasks) {
      local.field(bytes_tag(2), is_small(each) ? small_entry_size(each) : entry_size(each));
      local.field(varint_tag(1), static_cast<std::size_t>(each.index));
      local.text(2, each.address);
    }
    *this = local;
  }

  template <class Jobs>
  constexpr void jobs(const Jobs& all) {
    for (const auto& tasks : all) job(tasks, job_def_size(tasks));
  }

 private:
  // For the length of a typical address, two overlapping moves are much cheaper than a call.
  void copy(const char* from, std::size_t size) const {
    if (size >= 16 && size <= 32) {
      copy_ends<16>(out_, from, size);
    } else if (size >= 8 && size < 16) {
      copy_ends<8>(out_, from, size);
    } else if (size != 0) {
      std::memcpy(out_, from, size);
    }
  }

  template <std::size_t Width>
  static void copy_ends(Byte* to, const char* from, std::size_t size) {
    std::memcpy(to, from, Width);
    std::memcpy(to + size - Width, from + size - Width, Width);
  }

  Byte* out_;
};

}  // namespace roster::detail
