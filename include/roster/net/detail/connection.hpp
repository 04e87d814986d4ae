#pragma once

#include <fcntl.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>

#include <roster/address.hpp>
#include <roster/net/http.hpp>

namespace roster::detail {

namespace asio = boost::asio;
using boost::system::error_code;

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

/// A TCP connection that may turn to TLS. Handlers are type-erased, so that Beast's and Asio's
/// operations are each compiled once for both.
class connection {
 public:
  using executor_type = asio::ip::tcp::socket::executor_type;
  using handler = std::function<void(error_code)>;
  using transfer_handler = std::function<void(error_code, std::size_t)>;

  explicit connection(asio::io_context& io) : socket_{io} {}

  executor_type get_executor() { return socket_.get_executor(); }

  void connect(const std::string& ip, std::uint16_t port, handler done) {
    error_code status;
    const asio::ip::tcp::endpoint peer{asio::ip::make_address(ip, status), port};
    if (!status) socket_.open(peer.protocol(), status);
    if (status) return done(status);
    ::fcntl(socket_.native_handle(), F_SETFD, FD_CLOEXEC);
    socket_.set_option(asio::ip::tcp::no_delay{true}, status);
    socket_.async_connect(peer, std::move(done));
  }

  /// Starts TLS, verifying the chain and that the certificate is for `name`.
  void handshake(asio::ssl::context& tls, std::string name, handler done) {
    SSL* session = tls_.emplace(socket_, tls).native_handle();
    bool bound = false;
    if (is_ip(name)) {
      bound = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name.c_str()) == 1;
    } else {
      SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
      SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
      bound = SSL_set1_host(session, name.c_str()) == 1;
    }
    if (!bound) return done(asio::error::invalid_argument);
    tls_->async_handshake(asio::ssl::stream_base::client, std::move(done));
  }

  /// Why the server's certificate was refused, or null.
  const char* certificate_fault() {
    const long verdict = SSL_get_verify_result(tls_->native_handle());
    return verdict == X509_V_OK ? nullptr : X509_verify_cert_error_string(verdict);
  }

  void write(std::string_view bytes, transfer_handler done) {
    const asio::const_buffer buffer{bytes.data(), bytes.size()};
    if (tls_) return asio::async_write(*tls_, buffer, std::move(done));
    asio::async_write(socket_, buffer, std::move(done));
  }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler done) {
    const asio::mutable_buffer buffer = *asio::buffer_sequence_begin(buffers);
    transfer_handler erased = [held = std::make_shared<Handler>(std::move(done))](
                                  error_code status, std::size_t size) { (*held)(status, size); };
    if (tls_) return tls_->async_read_some(buffer, std::move(erased));
    socket_.async_read_some(buffer, std::move(erased));
  }

  void close() {
    error_code ignored;
    socket_.close(ignored);
  }

 private:
  asio::ip::tcp::socket socket_;
  std::optional<asio::ssl::stream<asio::ip::tcp::socket&>> tls_;
};

}  // namespace roster::detail
