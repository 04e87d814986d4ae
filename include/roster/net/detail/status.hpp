#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <roster/net/http.hpp>
#include <roster/printable.hpp>

namespace roster::detail {

constexpr errc code_of_status(int status) {
  switch (status) {
    case 400:
    case 413:
    case 422:
      return errc::invalid_input;
    case 401:
      return errc::unauthenticated;
    case 403:
      return errc::permission_denied;
    case 404:
      return errc::not_found;
    case 408:
      return errc::unavailable;
    case 409:
    case 412:
      return errc::conflict;
    case 429:
      return errc::rate_limited;
    default:
      return status >= 500 ? errc::unavailable : errc::bad_reply;
  }
}

/// `text` without `secret`, which a server may have echoed.
inline std::string redact(std::string text, std::string_view secret) {
  constexpr std::string_view mask = "[secret]";
  // Masking a secret of a few letters, as in a local test, would shred the text.
  if (secret.size() < 6) return text;
  for (auto at = text.find(secret); at != std::string::npos;
       at = text.find(secret, at + mask.size())) {
    text.replace(at, secret.size(), mask);
  }
  return text;
}

/// `HTTP 404: ` and the server's own words.
inline std::string describe_status(int status, std::string said) {
  said = printable(std::move(said));
  if (status / 100 == 3) said = "a redirect, which is never followed";
  return cat("HTTP ", status, said.empty() ? "" : ": ", said);
}

}  // namespace roster::detail
