#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

// It needs neither Asio, OpenSSL nor exceptions, so the JSON tier can use it.
#include <boost/beast/core/detail/base64.hpp>

namespace roster::detail {

inline std::string encode_base64(std::string_view bytes) {
  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(bytes.size()), '\0');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

/// The unpadded, URL-safe alphabet of JSON Web Tokens.
inline std::string encode_base64url(std::string_view bytes) {
  std::string text = encode_base64(bytes);
  std::replace(text.begin(), text.end(), '+', '-');
  std::replace(text.begin(), text.end(), '/', '_');
  text.erase(text.find_last_not_of('=') + 1);
  return text;
}

/// The padding may be left out.
inline std::optional<std::string> decode_base64(std::string_view text) {
  text = text.substr(0, text.find_last_not_of('=') + 1);
  std::string bytes(text.size(), '\0');
  const auto [written, read] =
      boost::beast::detail::base64::decode(bytes.data(), text.data(), text.size());
  if (read != text.size()) return std::nullopt;
  bytes.resize(written);
  return bytes;
}

}  // namespace roster::detail
