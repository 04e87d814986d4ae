#pragma once

#include <chrono>
#include <ctime>
#include <string>
#include <string_view>
#include <utility>

#include <roster/aws/credentials.hpp>
#include <roster/format/detail/json_value.hpp>
#include <roster/os/detail/utc_time.hpp>

namespace roster::detail {

/// A key as some source spells it, not yet checked.
struct key_fields {
  std::string id;
  std::string secret;
  std::string token{};
  std::string expiration{};  // Empty for a key that lasts.

  /// From the JSON of a program or an endpoint, which differ in the name of the token.
  static key_fields of(const json_object& fields, std::string_view token_name) {
    const auto text = [&fields](std::string_view name) {
      return std::string{json_text(fields, name)};
    };
    return {text("AccessKeyId"), text("SecretAccessKey"), text(token_name), text("Expiration")};
  }

  /// Errors never quote a field.
  result<aws::credentials> checked(const std::string& origin) const {
    if (id.empty() || secret.empty()) {
      return fail(errc::unauthenticated, "the credentials from ", origin, " have no ",
                  id.empty() ? "access key id" : "secret access key");
    }
    for (const std::string* field : {&id, &secret, &token}) {
      if (!starts_with(*field, "\"") && !starts_with(*field, "'")) continue;
      return fail(errc::unauthenticated, "the credentials from ", origin, " are in quotes")
          .with_hint("remove them, since AWS would take them as part of the key");
    }
    aws::credentials key{id, secret, token, clock::time_point::max(), origin};
    if (expiration.empty()) return key;
    const auto end = parse_utc_time(expiration);
    if (!end) {
      return fail(errc::unauthenticated, "the credentials from ", origin,
                  " have an expiry that is not a time such as 2031-05-06T07:08:09Z");
    }
    key.expiry = from_now(in_clock_units(std::chrono::seconds{*end - std::time(nullptr)}));
    return key;
  }
};

}  // namespace roster::detail
