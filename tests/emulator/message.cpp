#include "message.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

namespace roster_emulator {
namespace {

std::string indented(std::string_view compact) {
  std::string text;
  text.reserve(compact.size() * 2);
  std::size_t depth = 0;
  const auto new_line = [&] { text.append(1, '\n').append(depth * 2, ' '); };
  for (std::size_t i = 0; i < compact.size(); ++i) {
    const char c = compact[i];
    if (c == '"') {
      const auto start = i++;
      while (compact[i] != '"') i += compact[i] == '\\' ? 2U : 1U;
      text += compact.substr(start, i + 1 - start);
      continue;
    }
    if (c == '}' || c == ']') {
      --depth;
      new_line();
    }
    text += c;
    if (c == ':') text += ' ';
    if (c == '{' || c == '[') ++depth;
    if (c == '{' || c == '[' || c == ',') new_line();
  }
  return text + '\n';
}

const char* status_name(int status) {
  switch (status) {
    case 400:
      return "INVALID_ARGUMENT";
    case 401:
      return "UNAUTHENTICATED";
    case 403:
      return "PERMISSION_DENIED";
    case 404:
      return "NOT_FOUND";
    case 429:
      return "RESOURCE_EXHAUSTED";
    default:
      return "UNKNOWN";
  }
}

}  // namespace

reply json_reply(const json::value& body, int status, bool pretty) {
  auto text = json::serialize(body);
  return {status, "application/json; charset=UTF-8", pretty ? indented(text) : std::move(text)};
}

reply html_error(int status) {
  const auto code = std::to_string(status);
  return {status, "text/html; charset=UTF-8",
          "<!DOCTYPE html>\n<html lang=en>\n<title>Error " + code + "</title>\n<p><b>" + code +
              ".</b> The request could not be served.\n"};
}

reply api_error(int status, const std::string& reason, const std::string& message,
                json::object info) {
  const bool limit = reason == "rateLimitExceeded" || reason == "userRateLimitExceeded";
  json::object entry{
      {"message", message}, {"domain", limit ? "usageLimits" : "global"}, {"reason", reason}};
  if (status == 412) {
    entry["locationType"] = "header";
    entry["location"] = "If-Match";
  }
  json::object error{{"code", status}, {"message", message}, {"errors", array_of(entry)}};
  if (!info.empty()) {
    error["status"] = status_name(status);
    error["details"] = array_of(std::move(info));
  }
  return json_reply(json::object{{"error", error}}, status, true);
}

reply rpc_error(int status, const std::string& message, json::object info) {
  json::object error{{"code", status}, {"message", message}, {"status", status_name(status)}};
  if (!info.empty()) error["details"] = array_of(std::move(info));
  return json_reply(json::object{{"error", error}}, status, true);
}

json::object error_info(const std::string& reason, json::object metadata) {
  return {{"@type", "type.googleapis.com/google.rpc.ErrorInfo"},
          {"reason", reason},
          {"domain", "googleapis.com"},
          {"metadata", std::move(metadata)}};
}

void refuse_invalid(const std::string& field, const std::string& value, const std::string& why) {
  throw refusal{api_error(400, "invalid",
                          "Invalid value for field '" + field + "': '" + value + "'. " + why)};
}

void refuse_not_found(const std::string& resource) {
  throw refusal{api_error(404, "notFound", "The resource '" + resource + "' was not found")};
}

json::object json_body(const request& in, const strings& allowed) {
  if (in.body.empty()) return {};
  boost::system::error_code error;
  auto body = json::parse(in.body, error);
  if (error || !body.is_object() || !starts_with(in.header("content-type"), "application/json")) {
    throw refusal{api_error(400, "parseError", "Invalid JSON payload received.")};
  }
  for (const auto& member : body.get_object()) {
    const std::string key{member.key()};
    if (!contains(allowed, key)) refuse_invalid("resource", key, "Unknown name.");
  }
  return std::move(body.get_object());
}

std::string string_at(const json::object& object, std::string_view key) {
  const auto* found = object.if_contains(key);
  return found && found->is_string() ? std::string{found->get_string()} : "";
}

json::object to_object(const string_map& map) {
  json::object object;
  for (const auto& [key, value] : map) object[key] = value;
  return object;
}

}  // namespace roster_emulator
