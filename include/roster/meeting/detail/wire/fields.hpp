#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/detail/time.hpp>
#include <roster/format/detail/wire_reader.hpp>
#include <roster/limits.hpp>

// Structs travel in protobuf's wire format. A struct numbers its members in a function `fields`.
// What is zero or empty is left out, and a reader skips the numbers that it does not know. So a
// later release may add fields, but never gives an old number a new meaning.
namespace roster::detail::protocol {

/// Bytes that are not text, and must not be printed.
struct payload {
  std::string bytes;
};

template <class T>
inline constexpr bool is_number = std::is_integral_v<T> || std::is_enum_v<T>;

class field_writer {
 public:
  template <class T>
  static std::string encode(const T& whole) {
    field_writer writer;
    T::fields(whole, writer);
    return std::move(writer.bytes_);
  }

  template <class T>
  void operator()(std::uint32_t field, const T& value) {
    if constexpr (is_number<T>) {
      if (value != T{}) put(field, value);
    } else {
      put(field, value);
    }
  }

  void operator()(std::uint32_t field, const std::string& text) {
    if (!text.empty()) put(field, text);
  }

  void operator()(std::uint32_t field, const payload& part) { (*this)(field, part.bytes); }

  /// In microseconds, rounded down.
  void operator()(std::uint32_t field, duration length) {
    (*this)(field, std::chrono::floor<std::chrono::microseconds>(length).count());
  }

  template <class T>
  void operator()(std::uint32_t field, const std::vector<T>& items) {
    for (const T& each : items) put(field, each);
  }

  template <class T>
  void operator()(std::uint32_t field, const std::optional<T>& item) {
    if (item) put(field, *item);
  }

  template <class T>
  void operator()(std::uint32_t field, const std::shared_ptr<const T>& item) {
    if (item) put(field, *item);
  }

  std::string bytes() && { return std::move(bytes_); }

 private:
  template <class T>
  void put(std::uint32_t field, const T& value) {
    if constexpr (is_number<T>) {
      put_varint(field << 3U);
      put_varint(static_cast<std::uint64_t>(value));
    } else {
      put(field, encode(value));
    }
  }

  void put(std::uint32_t field, const payload& part) { put(field, part.bytes); }

  void put(std::uint32_t field, const std::string& text) {
    put_varint(field << 3U | 2U);
    put_varint(text.size());
    bytes_ += text;
  }

  void put_varint(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7U) bytes_ += static_cast<char>(number | 0x80U);
    bytes_ += static_cast<char>(number);
  }

  std::string bytes_;
};

/// Offered each member of a struct in turn, it fills the one that the current field is for.
class field_reader {
 public:
  /// Leaves `fault` set if the bytes are malformed.
  template <class T>
  static void decode(std::string_view bytes, T& whole, wire_fault& fault) {
    field_reader reader{bytes, fault};
    while (reader.wire_.next()) T::fields(whole, reader);
  }

  template <class T>
  void operator()(std::uint32_t field, T& value) {
    if (is_at<T>(field)) get(value);
  }

  void operator()(std::uint32_t field, duration& length) {
    if (!wire_.is_varint(field)) return;
    constexpr auto most = std::chrono::floor<std::chrono::microseconds>(duration::max());
    const bool is_for_ever = wire_.varint() >= static_cast<std::uint64_t>(most.count());
    length = is_for_ever ? duration::max()
                         : std::chrono::microseconds{static_cast<std::int64_t>(wire_.varint())};
  }

  template <class T>
  void operator()(std::uint32_t field, std::vector<T>& items) {
    if (!is_at<T>(field)) return;
    if (items.size() == limits::meeting_members) return refuse("a list is too long");
    get(items.emplace_back());
  }

  template <class T>
  void operator()(std::uint32_t field, std::optional<T>& item) {
    if (is_at<T>(field)) get(item.emplace(T{}));
  }

  template <class T>
  void operator()(std::uint32_t field, std::shared_ptr<const T>& item) {
    if (!is_at<T>(field)) return;
    const auto read = std::make_shared<T>();
    get(*read);
    item = read;
  }

 private:
  field_reader(std::string_view bytes, wire_fault& fault) : wire_{bytes, fault}, fault_{fault} {}

  template <class T>
  bool is_at(std::uint32_t field) const {
    return is_number<T> ? wire_.is_varint(field) : wire_.is_bytes(field);
  }

  // An enum keeps a value that it has no name for, so its users need a default.
  template <class T>
  void get(T& value) {
    if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(get_up_to(std::numeric_limits<std::underlying_type_t<T>>::max()));
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(get_up_to(static_cast<std::uint64_t>(std::numeric_limits<T>::max())));
    } else {
      decode(wire_.bytes(), value, fault_);
    }
  }

  // Any text may end up on a terminal.
  void get(std::string& text) {
    text = wire_.bytes();
    const auto is_unsafe = [](char c) { return is_control(c) && c != '\n' && c != '\t'; };
    std::replace_if(text.begin(), text.end(), is_unsafe, ' ');
  }

  void get(payload& part) { part.bytes = wire_.bytes(); }

  std::uint64_t get_up_to(std::uint64_t most) {
    if (wire_.varint() > most) refuse("a number is out of range");
    return std::min(wire_.varint(), most);
  }

  void refuse(const char* what) { fault_.what = what; }

  wire_reader wire_;
  wire_fault& fault_;
};

/// A struct as bytes that another struct can carry without knowing it.
template <class T>
payload pack(const T& whole) {
  return {field_writer::encode(whole)};
}

/// The opposite of `pack`. Malformed bytes give an empty struct.
template <class T>
T unpack(const payload& packed) {
  T whole{};
  wire_fault fault;
  field_reader::decode(packed.bytes, whole, fault);
  return fault.what == nullptr ? whole : T{};
}

}  // namespace roster::detail::protocol
