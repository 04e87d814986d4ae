#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <roster/meeting/signer.hpp>

namespace roster {

/// The signer that uses OpenSSL's HMAC-SHA-256.
class hmac_signer {
 public:
  /// Every member must have the same `secret`. It should be long and random, since whoever can
  /// reach a member can test guesses at leisure.
  explicit hmac_signer(std::string secret) : secret_{std::move(secret)} {}

  /// The 32 bytes of the tag; none if OpenSSL fails.
  std::string sign(std::string_view bytes) const {
    unsigned char tag[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    const auto* made =
        ::HMAC(::EVP_sha256(), secret_.data(), static_cast<int>(secret_.size()),
               reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), tag, &size);
    return {tag, tag + (made != nullptr ? size : 0)};
  }

  /// Whether `tag` is the right tag for `bytes`. The time it takes does not reveal where they
  /// differ.
  bool verify(std::string_view bytes, std::string_view tag) const {
    const std::string right = sign(bytes);
    return !right.empty() && right.size() == tag.size() &&
           ::CRYPTO_memcmp(right.data(), tag.data(), tag.size()) == 0;
  }

 private:
  std::string secret_;
};

}  // namespace roster
