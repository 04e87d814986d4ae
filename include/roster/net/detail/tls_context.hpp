#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <string>

#include <boost/asio/ssl/context.hpp>

#include <roster/net/http.hpp>

namespace roster::detail {

namespace asio = boost::asio;
using boost::system::error_code;

/// The system's file of authorities, if it is not where OpenSSL looks; otherwise empty. OpenSSL
/// looks where the system that built it keeps them, and a static program may run on another.
inline std::string foreign_authorities() {
  const auto exists = [](const char* path) { return ::access(path, F_OK) == 0; };
  const auto is_set = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0';
  };
  if (exists(X509_get_default_cert_file()) || is_set("SSL_CERT_FILE") || is_set("SSL_CERT_DIR"))
    return {};
  for (const char* path : {
           "/etc/ssl/certs/ca-certificates.crt",  // Debian, Ubuntu and Container-Optimized OS
           "/etc/pki/tls/certs/ca-bundle.crt",    // RHEL and Amazon Linux
           "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // The file that this links to
           "/etc/ssl/cert.pem",                                  // Alpine
           "/etc/ssl/ca-bundle.pem",                             // SUSE
       }) {
    if (exists(path)) return path;
  }
  return {};
}

inline result<std::shared_ptr<asio::ssl::context>> make_tls_context(
    const net::tls_settings& wanted) {
  using asio::ssl::context;
  auto tls = std::make_shared<context>(context::tls_client);
  SSL_CTX_set_min_proto_version(tls->native_handle(), TLS1_2_VERSION);
  // Without this, OpenSSL would ask for an encrypted key's password on the terminal.
  tls->set_password_callback([](std::size_t, context::password_purpose) { return std::string{}; });
  tls->set_verify_mode(asio::ssl::verify_peer);
  // An authority that is given is trusted even if it is no root, as by Go and curl.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(tls->native_handle()), X509_V_FLAG_PARTIAL_CHAIN);
  error_code status;
  if (!wanted.ca_pem.empty()) {
    tls->add_certificate_authority(asio::buffer(wanted.ca_pem), status);
  } else if (!wanted.ca_file.empty()) {
    tls->load_verify_file(wanted.ca_file, status);
  } else {
    // Even if this file is unreadable, OpenSSL's own folder may still hold the authority.
    if (const std::string file = foreign_authorities(); !file.empty())
      tls->load_verify_file(file, status);
    tls->set_default_verify_paths(status);
  }
  if (status) {
    return invalid("cannot load CA certificates", wanted.ca_file.empty() ? "" : " from ",
                   wanted.ca_file)
        .with_hint("they must be readable and in PEM");
  }
  if (!wanted.certificate_pem.empty()) {
    tls->use_certificate_chain(asio::buffer(wanted.certificate_pem), status);
    if (!status) tls->use_private_key(asio::buffer(wanted.key_pem), context::pem, status);
    if (status) return invalid("cannot load the client certificate and key: ", status.message());
  }
  return tls;
}

}  // namespace roster::detail
