#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include <roster/format/detail/json_value.hpp>
#include <roster/net/detail/base64.hpp>

namespace roster::detail {

inline result<std::string> sign_rs256(std::string_view pem, std::string_view message) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> source{
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
  // An empty password, or OpenSSL would ask for one on the terminal.
  char password[] = "";
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key{
      source ? PEM_read_bio_PrivateKey(source.get(), nullptr, nullptr, password) : nullptr,
      EVP_PKEY_free};
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> digest{EVP_MD_CTX_new(),
                                                                       EVP_MD_CTX_free};
  if (key && digest && EVP_PKEY_base_id(key.get()) == EVP_PKEY_RSA) {
    auto size = static_cast<std::size_t>(EVP_PKEY_size(key.get()));
    std::string signature(size, '\0');
    if (EVP_DigestSignInit(digest.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1 &&
        EVP_DigestSign(digest.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                       reinterpret_cast<const unsigned char*>(message.data()),
                       message.size()) == 1) {
      return signature;
    }
  }
  ERR_clear_error();
  return invalid("\"private_key\" is not an unencrypted RSA key in PEM");
}

inline result<std::string> make_jwt(const json_object& claims, std::string_view pem,
                                    std::string_view key_id) {
  json_object header{{"alg", "RS256"}, {"typ", "JWT"}};
  if (!key_id.empty()) header["kid"] = key_id;
  const std::string message = cat(encode_base64url(boost::json::serialize(header)), ".",
                                  encode_base64url(boost::json::serialize(claims)));
  const auto signature = sign_rs256(pem, message);
  if (!signature) return signature.error();
  return cat(message, ".", encode_base64url(*signature));
}

}  // namespace roster::detail
