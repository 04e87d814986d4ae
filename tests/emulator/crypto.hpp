#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <string>
#include <string_view>

namespace roster_emulator {

using key_pointer = std::shared_ptr<EVP_PKEY>;

key_pointer make_rsa_key();
/// Reads a public or a private key.
key_pointer read_key(const std::string& pem);
std::string private_pem(const key_pointer& key);
bool verify_rs256(const key_pointer& key, std::string_view text, std::string_view signature);
std::string sha256(std::string_view bytes);

/// A certificate authority, whose certificate stays in a temporary file while it lives.
class authority {
 public:
  authority();
  ~authority();
  authority(const authority&) = delete;
  authority& operator=(const authority&) = delete;

  const std::string& file() const { return file_; }
  /// Gives `context` a new `good`, `wrong_host`, `expired` or `untrusted` certificate.
  void certify(SSL_CTX* context, const std::string& kind) const;

 private:
  key_pointer key_;
  std::shared_ptr<X509> certificate_;
  std::string file_;
};

}  // namespace roster_emulator
