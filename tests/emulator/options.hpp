#pragma once

#include "message.hpp"

namespace roster_emulator {

/// Reads one object of a scenario. An unknown key or a wrong type throws, naming the place.
class options {
 public:
  /// `keys` are separated by spaces.
  options(const json::value& value, std::string place, std::string_view keys);

  const json::value* find(std::string_view key) const { return object_.if_contains(key); }

  /// Leaves `target` alone if `key` is absent.
  template <class T>
  void read(std::string_view key, T& target) const {
    const auto* value = find(key);
    if (value && !convert(*value, target)) fail("'" + std::string{key} + "' has the wrong type");
  }

  template <class T>
  T get(std::string_view key, T fallback = {}) const {
    read(key, fallback);
    return fallback;
  }

  [[noreturn]] void fail(const std::string& why) const;

 private:
  static bool convert(const json::value& from, bool& to);
  static bool convert(const json::value& from, long long& to);
  static bool convert(const json::value& from, std::string& to);
  static bool convert(const json::value& from, strings& to);
  /// Merges; null removes a key.
  static bool convert(const json::value& from, string_map& to);
  static bool convert(const json::value& from, json::array& to);
  static bool convert(const json::value& from, json::object& to);

  std::string place_;
  json::object object_;
};

}  // namespace roster_emulator
