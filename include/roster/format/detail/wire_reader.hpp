#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <roster/detail/utf8.hpp>
#include <roster/limits.hpp>

namespace roster::detail {

/// The first fault in some bytes; `what` is null while there is none.
struct wire_fault {
  const char* what = nullptr;
  const char* where = nullptr;
};

/// Steps through the fields of one protobuf message.
class wire_reader {
 public:
  constexpr wire_reader(std::string_view message, wire_fault& fault)
      : at_{message.data()}, end_{message.data() + message.size()}, fault_{fault} {}

  /// Moves to the next field; false at the end, or after a fault here or in a nested reader.
  constexpr bool next() {
    if (at_ == end_ || fault_.what != nullptr) return false;
    if (read_short_bytes()) return true;
    return read_field(0) && (type() != end_group || refuse("a group ends that never began"));
  }

  constexpr bool is_varint(std::uint32_t field) const { return tag_ == field << 3U; }
  constexpr bool is_bytes(std::uint32_t field) const { return tag_ == (field << 3U | sized); }

  constexpr std::uint64_t varint() const { return varint_; }
  constexpr std::string_view bytes() const { return bytes_; }

  /// The bytes of a string field, which must be UTF-8.
  constexpr std::string_view text() {
    if (!is_utf8(bytes_)) refuse("a string is not UTF-8");
    return bytes_;
  }

 private:
  enum : std::uint32_t { variable, fixed64, sized, start_group, end_group, fixed32 };

  constexpr std::uint32_t type() const { return tag_ & 7U; }

  constexpr bool refuse(const char* what) {
    fault_ = {what, field_start_};
    return false;
  }

  // Nearly every field is number 2, with a length of one byte: a task, or its address.
  constexpr bool read_short_bytes() {
    constexpr char tag = 2U << 3U | sized;
    if (end_ - at_ < 2 || at_[0] != tag) return false;
    const auto size = static_cast<unsigned char>(at_[1]);
    if (size >= 0x80 || size > end_ - at_ - 2) return false;
    field_start_ = at_;
    tag_ = tag;
    bytes_ = {at_ + 2, size};
    at_ += 2 + size;
    return true;
  }

  constexpr bool read_varint(unsigned most_bytes) {
    varint_ = 0;
    for (unsigned shift = 0; shift < 7 * most_bytes; shift += 7) {
      if (at_ == end_) return refuse("a field is cut short");
      const auto byte = static_cast<unsigned char>(*at_++);
      varint_ |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return true;
    }
    return refuse("a number has too many bytes");
  }

  constexpr bool read_bytes(std::uint64_t size) {
    if (size > static_cast<std::uint64_t>(end_ - at_)) return refuse("a field is cut short");
    bytes_ = {at_, static_cast<std::size_t>(size)};
    at_ += bytes_.size();
    return true;
  }

  constexpr bool read_field(std::size_t depth) {
    field_start_ = at_;
    if (!read_varint(5)) return false;
    tag_ = static_cast<std::uint32_t>(varint_);
    if (tag_ >> 3U == 0) return refuse("a field has the number 0");
    switch (type()) {
      case variable:
        return read_varint(10);
      case sized:
        return read_varint(5) && read_bytes(varint_);
      case fixed64:
        return read_bytes(8);
      case fixed32:
        return read_bytes(4);
      case start_group:
        return skip_group(depth + 1);
      case end_group:
        return true;
      default:
        return refuse("a field has an unknown wire type");
    }
  }

  constexpr bool skip_group(std::size_t depth) {
    if (depth > limits::nesting) return refuse("groups are nested more than 100 deep");
    const std::uint32_t opening = tag_;
    do {
      if (!read_field(depth)) return false;
    } while (type() != end_group);
    if (tag_ != opening + 1) return refuse("a group ends under another number");
    tag_ = opening;
    return true;
  }

  const char* at_;
  const char* end_;
  wire_fault& fault_;
  const char* field_start_ = nullptr;
  std::uint32_t tag_ = 0;
  std::uint64_t varint_ = 0;
  std::string_view bytes_;
};

}  // namespace roster::detail
