#pragma once

#include <string>
#include <string_view>

#include <openssl/evp.h>
#include <openssl/hmac.h>

namespace roster::detail {

/// Empty if OpenSSL fails.
inline std::string sha256(std::string_view bytes) {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  const int done = ::EVP_Digest(bytes.data(), bytes.size(), digest, &size, ::EVP_sha256(), nullptr);
  return {digest, digest + (done == 1 ? size : 0)};
}

/// Empty if OpenSSL fails.
inline std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  unsigned char tag[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  const auto* made =
      ::HMAC(::EVP_sha256(), key.data(), static_cast<int>(key.size()),
             reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), tag, &size);
  return {tag, tag + (made != nullptr ? size : 0)};
}

}  // namespace roster::detail
