#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <roster/context.hpp>
#include <roster/detail/text.hpp>
#include <roster/limits.hpp>

namespace roster::net {

/// One HTTP header.
struct header {
  std::string name;   ///< Such as `Authorization`.
  std::string value;  ///< Without line breaks.
};

/// Whom a TLS client trusts, and how it proves who it is.
struct tls_settings {
  std::string ca_file{};          ///< A PEM file of authorities to trust in place of the system's.
  std::string ca_pem{};           ///< The same, as text.
  std::string certificate_pem{};  ///< A client certificate, with its chain.
  std::string key_pem{};          ///< That certificate's private key.
  std::string server_name{};      ///< The name to verify, if not the URL's host.
};

/// An HTTP request. A transport adds `Host` and `Content-Length`, and follows no redirect.
struct request {
  std::string method = "GET";     ///< In capitals.
  std::string url{};              ///< Absolute, and already percent-encoded.
  std::vector<header> headers{};  ///< They may hold secrets.
  std::string body{};             ///< It may hold secrets.
  /// A longer reply is refused.
  std::size_t reply_limit = limits::reply_bytes;
  /// The time for looking up the name and connecting.
  clock::duration connect_timeout = std::chrono::seconds{10};
  /// Null means the system's authorities.
  std::shared_ptr<const tls_settings> tls{};
};

/// An HTTP reply, of any status.
struct response {
  int status = 0;                 ///< Such as 200.
  std::string body{};             ///< Whole, with any chunking undone.
  std::vector<header> headers{};  ///< As they came.

  /// Whether the status is 2xx.
  bool ok() const noexcept { return status / 100 == 2; }

  /// The value of the first header of that name in any case, or empty.
  std::string_view find_header(std::string_view name) const {
    for (const header& each : headers) {
      if (detail::to_lower(each.name) == detail::to_lower(name)) return each.value;
    }
    return {};
  }
};

}  // namespace roster::net
