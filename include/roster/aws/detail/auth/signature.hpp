#pragma once

#include <algorithm>
#include <cstddef>
#include <ctime>
#include <map>
#include <string>
#include <string_view>

#include <roster/aws/credentials.hpp>
#include <roster/net/detail/sha256.hpp>
#include <roster/net/url.hpp>
#include <roster/os/detail/utc_time.hpp>

// AWS's Signature Version 4, for a request without a query.
namespace roster::detail {

inline std::string hex_of(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const char c : bytes) {
    text += digits[static_cast<unsigned char>(c) >> 4U];
    text += digits[static_cast<unsigned char>(c) & 0xfU];
  }
  return text;
}

/// The path as it is signed: without empty segments, and encoded once more.
inline std::string canonical_path(std::string_view path) {
  std::string canonical;
  const bool ends_in_slash = ends_with(path, "/");
  for (auto part = take_word(path, "/"); !part.empty(); part = take_word(path, "/")) {
    canonical += "/" + net::percent_encode(part);
  }
  return ends_in_slash ? canonical + "/" : canonical;
}

/// Adds the date, the session token and the signature to a request's headers.
inline result<void> sign_request(net::request& wanted, const aws::credentials& key,
                                 std::string_view region, std::string_view service,
                                 std::time_t now) {
  const auto url = net::parse_url(wanted.url);
  if (!url) return url.error();
  const std::string moment = utc_text("%Y%m%dT%H%M%SZ", now);
  wanted.headers.push_back({"X-Amz-Date", moment});
  if (!key.session_token.empty()) {
    wanted.headers.push_back({"X-Amz-Security-Token", key.session_token});
  }

  std::map<std::string, std::string> headers{{"host", url->authority}};
  for (const net::header& each : wanted.headers) headers[to_lower(each.name)] = each.value;
  std::string lines;
  std::string names;
  for (const auto& [name, value] : headers) {
    lines += cat(name, ":", value, "\n");
    names += cat(names.empty() ? "" : ";", name);
  }
  const std::string canonical = cat(wanted.method, "\n", canonical_path(url->target), "\n\n", lines,
                                    "\n", names, "\n", hex_of(sha256(wanted.body)));

  const std::string scope = cat(moment.substr(0, 8), "/", region, "/", service, "/aws4_request");
  std::string secret = "AWS4" + key.secret_access_key;
  for (std::string_view rest = scope; !rest.empty();) {
    secret = hmac_sha256(secret, take_field(rest, "/"));
  }
  const std::string signature = hmac_sha256(
      secret, cat("AWS4-HMAC-SHA256\n", moment, "\n", scope, "\n", hex_of(sha256(canonical))));
  if (signature.empty()) return fail(errc::unsupported, "OpenSSL offers no HMAC with SHA-256");
  wanted.headers.push_back(
      {"Authorization", cat("AWS4-HMAC-SHA256 Credential=", key.access_key_id, "/", scope,
                            ", SignedHeaders=", names, ", Signature=", hex_of(signature))});
  return {};
}

}  // namespace roster::detail
