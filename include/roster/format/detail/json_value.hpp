#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include <roster/detail/text.hpp>
#include <roster/limits.hpp>
#include <roster/result.hpp>

// Reading machine-written JSON without exceptions. What is missing or of another type reads as
// empty.
namespace roster::detail {

using json_object = boost::json::object;

/// Errors never quote the text, which may hold secrets.
inline result<json_object> parse_json_object(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = limits::nesting;
  boost::json::parser parser{{}, options};
  // One arena for a page's thousands of small objects, which are all freed together.
  parser.reset(boost::json::make_shared_resource<boost::json::monotonic_resource>(text.size()));
  boost::system::error_code status;
  const std::size_t used = parser.write(text.data(), text.size(), status);
  if (status) {
    return invalid("line ", line_at(text, used), ": not valid JSON: ", status.message());
  }
  boost::json::value root = parser.release();
  if (!root.is_object()) return invalid("not a JSON object");
  return std::move(root.get_object());
}

inline std::string_view json_text(const boost::json::value& value) {
  if (!value.is_string()) return {};
  return {value.get_string().data(), value.get_string().size()};
}

inline std::string_view json_text(const json_object& object, std::string_view key) {
  const auto* value = object.if_contains(key);
  return value != nullptr ? json_text(*value) : std::string_view{};
}

inline bool json_flag(const json_object& object, std::string_view key) {
  const auto* value = object.if_contains(key);
  return value != nullptr && value->is_bool() && value->get_bool();
}

/// A whole number, or one written as a string, in decimal; for ids too large for `json_count`.
inline std::string json_digits(const json_object& object, std::string_view key) {
  const auto* value = object.if_contains(key);
  if (value != nullptr && (value->is_int64() || value->is_uint64())) {
    return boost::json::serialize(*value);
  }
  return std::string{json_text(object, key)};
}

/// A whole number from 0 to 2^31 - 1, which may be written as a string.
inline std::optional<std::int32_t> json_count(const json_object& object, std::string_view key) {
  return parse_index(json_digits(object, key));
}

inline const json_object& json_child(const boost::json::value& value) {
  static const json_object none;
  return value.is_object() ? value.get_object() : none;
}

inline const json_object& json_child(const json_object& object, std::string_view key) {
  static const boost::json::value none;
  const auto* value = object.if_contains(key);
  return json_child(value != nullptr ? *value : none);
}

inline const boost::json::array& json_list(const json_object& object, std::string_view key) {
  static const boost::json::array none;
  const auto* value = object.if_contains(key);
  return value != nullptr && value->is_array() ? value->get_array() : none;
}

/// The first object of a list.
inline const json_object& json_first(const json_object& object, std::string_view key) {
  const auto& list = json_list(object, key);
  return list.empty() ? json_child(object, key) : json_child(list.front());
}

}  // namespace roster::detail
