#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/limits.hpp>
#include <roster/meeting/detail/messages.hpp>

// A message is its number in the variant, then its fields in order. A number is a varint, and a
// string, a vector or an optional begins with its size.
namespace roster::detail::protocol {

class message_writer {
 public:
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      put_number(static_cast<std::uint64_t>(value));
    } else if constexpr (!std::is_empty_v<T>) {
      std::apply([this](const auto&... each) { (this->put(each), ...); }, T::fields(value));
    }
  }

  void put(const std::string& text) {
    put_number(text.size());
    bytes_ += text;
  }

  void put(const payload& part) { put(part.bytes); }

  template <class T>
  void put(const std::vector<T>& items) {
    put_number(items.size());
    for (const T& each : items) put(each);
  }

  template <class T>
  void put(const std::optional<T>& item) {
    put(item.has_value());
    if (item) put(*item);
  }

  void put(const std::shared_ptr<const proposal>& list) { put(*list); }

  std::string bytes() && { return std::move(bytes_); }

 private:
  void put_number(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7U) bytes_ += static_cast<char>(number | 0x80U);
    bytes_ += static_cast<char>(number);
  }

  std::string bytes_;
};

/// Once anything is malformed, all further values are empty and `whole` is false.
class message_reader {
 public:
  explicit message_reader(std::string_view bytes) : rest_{bytes} {}

  template <class T>
  void get(T& value) {
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(get_number(static_cast<std::uint64_t>(std::numeric_limits<T>::max())));
    } else if constexpr (!std::is_empty_v<T>) {
      std::apply([this](auto&... each) { (this->get(each), ...); }, T::fields(value));
    }
  }

  void get(absence& why) { why = get_up_to(absence::running); }

  void get(collective& kind) { kind = get_up_to(collective::all_gather); }

  void get(errc& code) { code = get_up_to(errc::cancelled); }

  // Any text may end up on a terminal.
  void get(std::string& text) {
    text = get_bytes();
    for (char& c : text) {
      if (is_control(c) && c != '\n' && c != '\t') c = ' ';
    }
  }

  void get(payload& part) { part.bytes = get_bytes(); }

  template <class T>
  void get(std::vector<T>& items) {
    // The count comes from the network, so no memory is reserved for it in advance.
    for (auto left = get_number(limits::meeting_members); left > 0 && !malformed_; --left) {
      get(items.emplace_back());
    }
  }

  template <class T>
  void get(std::optional<T>& item) {
    if (get_number(1) == 1) get(item.emplace(T{}));
  }

  void get(std::shared_ptr<const proposal>& list) {
    const auto read = std::make_shared<proposal>();
    get(*read);
    list = read;
  }

  std::uint64_t get_number(std::uint64_t most) {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number <= most ? number : give_up();
    }
    return give_up();
  }

  bool whole() const { return !malformed_ && rest_.empty(); }

 private:
  template <class Enum>
  Enum get_up_to(Enum last) {
    return static_cast<Enum>(get_number(static_cast<std::uint64_t>(last)));
  }

  std::string_view get_bytes() {
    auto size = static_cast<std::size_t>(get_number(rest_.size()));
    if (size > rest_.size()) size = static_cast<std::size_t>(give_up());
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

  std::uint64_t give_up() {
    malformed_ = true;
    rest_ = {};
    return 0;
  }

  std::string_view rest_;
  bool malformed_ = false;
};

inline std::string encode(const message& said) {
  message_writer writer;
  writer.put(said.index());
  std::visit([&writer](const auto& body) { writer.put(body); }, said);
  return std::move(writer).bytes();
}

template <std::size_t... Kind>
message read_body(message_reader& reader, std::uint64_t kind, std::index_sequence<Kind...>) {
  message said;
  ((kind == Kind ? reader.get(said.emplace<Kind>()) : void()), ...);
  return said;
}

/// Nothing unless `bytes` are exactly one message.
inline std::optional<message> decode(std::string_view bytes) {
  constexpr std::size_t kinds = std::variant_size_v<message>;
  message_reader reader{bytes};
  const std::uint64_t kind = reader.get_number(kinds - 1);
  message said = read_body(reader, kind, std::make_index_sequence<kinds>{});
  if (!reader.whole()) return std::nullopt;
  return said;
}

}  // namespace roster::detail::protocol
