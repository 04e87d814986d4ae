#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <openssl/crypto.h>

#include <roster/meeting/signer.hpp>
#include <roster/net/detail/sha256.hpp>

namespace roster {

/// The signer that uses OpenSSL's HMAC-SHA-256.
class hmac_signer {
 public:
  /// Every member must have the same `secret`. It should be long and random, since whoever can
  /// reach a member can test guesses at leisure.
  explicit hmac_signer(std::string secret) : secret_{std::move(secret)} {}

  /// The 32 bytes of the tag; none if OpenSSL fails.
  std::string sign(std::string_view bytes) const { return detail::hmac_sha256(secret_, bytes); }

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
