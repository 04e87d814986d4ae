#include "options.hpp"

namespace roster_emulator {

options::options(const json::value& value, std::string place, std::string_view keys)
    : place_{std::move(place)} {
  if (!convert(value, object_)) fail("an object is expected");
  const auto known = split(keys, ' ');
  for (const auto& member : object_) {
    if (contains(known, member.key())) continue;
    fail("unknown key '" + std::string{member.key()} + "'; known: " + std::string{keys});
  }
}

void options::fail(const std::string& why) const {
  throw std::runtime_error{place_ + ": " + why};
}

bool options::convert(const json::value& from, bool& to) {
  if (from.is_bool()) to = from.get_bool();
  return from.is_bool();
}

bool options::convert(const json::value& from, long long& to) {
  if (from.is_int64()) to = from.get_int64();
  return from.is_int64();
}

bool options::convert(const json::value& from, std::string& to) {
  if (from.is_string()) to = std::string{from.get_string()};
  return from.is_string();
}

bool options::convert(const json::value& from, strings& to) {
  if (!from.is_array()) return false;
  to.clear();
  for (const auto& element : from.get_array()) {
    if (!convert(element, to.emplace_back())) return false;
  }
  return true;
}

bool options::convert(const json::value& from, string_map& to) {
  if (!from.is_object()) return false;
  for (const auto& member : from.get_object()) {
    const std::string key{member.key()};
    if (member.value().is_null()) {
      to.erase(key);
    } else if (!convert(member.value(), to[key])) {
      return false;
    }
  }
  return true;
}

bool options::convert(const json::value& from, json::array& to) {
  if (from.is_array()) to = from.get_array();
  return from.is_array();
}

bool options::convert(const json::value& from, json::object& to) {
  if (from.is_object()) to = from.get_object();
  return from.is_object();
}

}  // namespace roster_emulator
