#pragma once

#include <boost/json/value.hpp>
#include <cstdint>
#include <stdexcept>

#include "text.hpp"

namespace roster_emulator {

namespace json = boost::json;

struct request {
  std::string method;
  std::string target;
  string_map headers;  ///< Names are in lower case.
  std::string body;
  std::uint64_t connection = 0;
  bool tls = false;
  std::string vm;  ///< The VM that the listener stands for, if any.

  std::string path;  ///< Decoded.
  string_map query;

  std::string header(const std::string& name) const { return value_of(headers, name); }
  std::string parameter(const std::string& name) const { return value_of(query, name); }
};

/// How a reply travels, or fails to.
enum class delivery { whole, reset, close, close_after, stall, trickle, truncate, endless };

struct reply {
  int status = 200;
  std::string content_type;
  std::string body;
  string_map headers{};
  delivery how = delivery::whole;
  std::chrono::milliseconds delay{0};
  std::chrono::milliseconds interval{0};  ///< Between the bytes of a trickle.
};

/// Thrown to end a request with an error reply.
struct refusal : std::runtime_error {
  explicit refusal(reply with) : std::runtime_error{with.body}, answer{std::move(with)} {}
  reply answer;
};

reply json_reply(const json::value& body, int status = 200, bool pretty = false);
/// An error page, as Google's front end writes them.
reply html_error(int status);
/// An error in Compute's style; `info` is an entry of `details`.
reply api_error(int status, const std::string& reason, const std::string& message,
                json::object info = {});
/// An error in the style of the newer APIs: a `status` and no `errors`.
reply rpc_error(int status, const std::string& message, json::object info = {});
json::object error_info(const std::string& reason, json::object metadata = {});

[[noreturn]] void refuse_invalid(const std::string& field, const std::string& value,
                                 const std::string& why = "");
[[noreturn]] void refuse_not_found(const std::string& resource);

/// The JSON object in a request, with no keys but `allowed`; an empty body is an empty object.
json::object json_body(const request& in, const strings& allowed);
/// The string under `key`, or "".
std::string string_at(const json::object& object, std::string_view key);
json::object to_object(const string_map& map);

/// An array of one element; braces would copy an array in place of wrapping it.
inline json::array array_of(json::value element) {
  json::array array;
  array.push_back(std::move(element));
  return array;
}

}  // namespace roster_emulator
