#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/address.hpp>

namespace roster::net {

/// The parts of an `http` or `https` URL.
struct url {
  bool secure = false;    ///< Whether the scheme is `https`.
  std::string userinfo;   ///< What stood before an `@`, still encoded.
  std::string authority;  ///< Host and port as written, for the `Host` header.
  address server;         ///< Host and port to connect to.
  std::string target;     ///< Path and query; at least `/`.
};

/// Splits a URL. Errors do not repeat it, since it may hold a password.
inline result<url> parse_url(std::string_view text) {
  url parts;
  parts.secure = detail::consume(text, "https://");
  if (!parts.secure && !detail::consume(text, "http://")) {
    return detail::invalid("the URL must begin with https:// or http://");
  }
  if (std::any_of(text.begin(), text.end(),
                  [](char c) { return c == ' ' || detail::is_control(c); })) {
    return detail::invalid("the URL holds a space or a control character");
  }
  std::string_view authority = text.substr(0, text.find_first_of("/?#"));
  text.remove_prefix(authority.size());
  if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) {
    parts.userinfo = authority.substr(0, at);
    authority.remove_prefix(at + 1);
  }
  auto server = parse_address(authority, parts.secure ? 443 : 80);
  if (!server) return detail::invalid("the URL has no valid host and port");
  parts.authority = authority;
  parts.server = std::move(*server);
  text = detail::take_field(text, "#");
  parts.target = detail::cat(detail::starts_with(text, "/") ? "" : "/", text);
  return parts;
}

/// `text` as one path segment or query value.
inline std::string percent_encode(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (detail::made_of({&c, 1}, "-._~")) {
      out += c;
      continue;
    }
    const auto byte = static_cast<unsigned char>(c);
    out += '%';
    out += "0123456789ABCDEF"[byte >> 4U];
    out += "0123456789ABCDEF"[byte & 0xfU];
  }
  return out;
}

}  // namespace roster::net

namespace roster::detail {

/// Undoes `percent_encode`. A `%` without two digits stays as it is.
inline std::string percent_decode(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool escape = text[i] == '%' && i + 2 < text.size();
    const auto byte = parse_unsigned(escape ? text.substr(i + 1, 2) : "", 255, 16);
    out += byte ? static_cast<char>(*byte) : text[i];
    if (byte) i += 2;
  }
  return out;
}

/// Names and values, not yet encoded.
using url_parameters = std::vector<std::pair<std::string, std::string>>;

/// A query string or form body. Parameters with empty values are left out.
inline std::string encode_parameters(const url_parameters& all) {
  std::string out;
  for (const auto& [name, value] : all) {
    if (value.empty()) continue;
    out += cat(out.empty() ? "" : "&", net::percent_encode(name), "=", net::percent_encode(value));
  }
  return out;
}

}  // namespace roster::detail
