#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include <roster/format/detail/json_value.hpp>
#include <roster/google/token.hpp>

namespace roster::detail {

/// Reads `{access_token, expires_in}`, the reply of every OAuth endpoint.
inline result<google::access_token> parse_token_reply(std::string_view body) {
  const json_object reply = parse_json_object(body).value_or({});
  google::access_token token{std::string{json_text(reply, "access_token")}};
  if (token.value.empty()) return error{errc::bad_reply, "the token server sent no access_token"};
  if (const auto seconds = json_count(reply, "expires_in")) {
    token.expiry = from_now(std::chrono::seconds{*seconds});
  }
  return token;
}

}  // namespace roster::detail
