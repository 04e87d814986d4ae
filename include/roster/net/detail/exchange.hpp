#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include <roster/net/detail/base64.hpp>
#include <roster/net/detail/connection_pool.hpp>
#include <roster/net/detail/dial.hpp>
#include <roster/net/detail/proxy.hpp>

namespace roster::detail {

namespace http = boost::beast::http;

inline std::string serialize(const net::request& wanted, const std::string& host,
                             const std::string& target) {
  http::request<http::string_body> message;
  message.method_string(wanted.method);
  message.target(target);
  message.set(http::field::host, host);
  for (const net::header& each : wanted.headers) message.insert(each.name, each.value);
  message.body() = wanted.body;
  message.prepare_payload();
  // Beast's whole serializer would compile its chunked encoding too, which takes seconds.
  const http::fields::writer head{message, message.version(), message.method()};
  return boost::beast::buffers_to_string(head.get()) + message.body();
}

/// One request's way: connection, tunnel, handshake, request, reply. Its owner runs the io_context
/// and calls `advance` until there is an outcome.
class exchange : public std::enable_shared_from_this<exchange> {
 public:
  exchange(asio::io_context& io, connection_pool& pool, net::request wanted, context ctx)
      : io_{io}, pool_{pool}, request_{std::move(wanted)}, ctx_{std::move(ctx)} {}

  void begin() {
    if (auto planned = plan(); !planned) return finish(planned.error());
    link_ = pool_.take(pool_key_);
    reused_ = link_ != nullptr;
    reused_ ? send_request() : open();
  }

  void advance() {
    if (outcome_) return;
    if (auto go = ctx_.may_continue(); !go) {
      return finish(fail(go.error().code(), go.error().message(), " ", activity()));
    }
    if (!dial_) return;
    auto dialled = dial_->advance();
    if (!dialled) return;
    dial_.reset();
    if (!*dialled) {
      const error& fault = dialled->error();
      return finish(proxy_ ? fault.within("the proxy").with_hint(proxy_hint) : fault);
    }
    link_ = std::move(**dialled);
    proxy_ ? open_tunnel() : secure();
  }

  void finish(result<net::response> outcome) {
    if (outcome_) return;
    outcome_.emplace(std::move(outcome));
    dial_.reset();
    if (link_) link_->close();
  }

  bool looking_up() const { return dial_ && dial_->looking_up(); }
  std::optional<result<net::response>>& outcome() { return outcome_; }

 private:
  static constexpr std::uint32_t block = 64 * 1024;

  using step = void (exchange::*)(error_code);

  // A handler that keeps this exchange alive, and does nothing once it has ended.
  auto then(step next) {
    return [self = shared_from_this(), next](error_code status, std::size_t = 0) {
      if (!self->outcome_) (self.get()->*next)(status);
    };
  }

  result<void> plan() {
    auto parts = net::parse_url(request_.url);
    if (!parts) return parts.error();
    url_ = std::move(*parts);
    auto proxy = choose_proxy(url_, ctx_);
    if (!proxy) return proxy.error();
    proxy_ = std::move(*proxy);
    pool_key_ = cat(url_.authority, " ", proxy_ ? proxy_->authority : "");
    if (!url_.secure) return {};

    net::tls_settings settings = request_.tls ? *request_.tls : net::tls_settings{};
    if (settings.ca_file.empty() && settings.ca_pem.empty()) {
      settings.ca_file = ctx_.env("SSL_CERT_FILE").value_or("");
    }
    auto tls = pool_.tls_context(settings);
    if (!tls) return tls.error();
    tls_ = std::move(*tls);
    server_name_ = settings.server_name.empty() ? url_.server.host : settings.server_name;
    // A connection is reused only under the trust that it was made under.
    pool_key_ += cat(" ", server_name_, " ", reinterpret_cast<std::uintptr_t>(tls_.get()));
    return {};
  }

  const address& first_hop() const { return proxy_ ? proxy_->server : url_.server; }

  std::string activity() const {
    if (looking_up()) return cat("looking up ", first_hop().host);
    if (dial_) return cat("connecting to ", to_string(first_hop()));
    return cat("waiting for ", to_string(tunnelling_ ? first_hop() : url_.server));
  }

  void open() {
    reused_ = false;
    dial_.emplace(io_, first_hop(), pool_.look_up(first_hop().host), request_.connect_timeout);
  }

  void open_tunnel() {
    net::request tunnel{"CONNECT"};
    if (!proxy_->userinfo.empty()) {
      tunnel.headers.push_back(
          {"Proxy-Authorization", "Basic " + encode_base64(percent_decode(proxy_->userinfo))});
    }
    tunnelling_ = true;
    transmit(serialize(tunnel, to_string(url_.server), to_string(url_.server)));
  }

  void on_tunnel(unsigned status) {
    tunnelling_ = false;
    if (status / 100 == 2) {
      if (incoming_.size() == 0) return secure();
      // These bytes came before TLS began, so they must never be taken for the server's reply.
      return finish(fail(errc::bad_reply, "the proxy ", proxy_->authority,
                         " sent data of its own into the tunnel"));
    }
    finish(fail(status >= 500 ? errc::unreachable : errc::permission_denied, "the proxy ",
                proxy_->authority, " answered HTTP ", status, " when asked for ",
                to_string(url_.server))
               .with_hint(proxy_hint));
  }

  void secure() {
    if (!url_.secure) return send_request();
    link_->handshake(*tls_, server_name_, then(&exchange::on_handshake));
  }

  void on_handshake(error_code status) {
    if (!status) return send_request();
    if (const char* fault = link_->certificate_fault()) {
      return finish(
          fail(errc::untrusted, "the certificate of ", server_name_, " is refused: ", fault));
    }
    finish(
        fail(errc::unreachable, "no TLS connection to ", url_.authority, ": ", status.message()));
  }

  void send_request() { transmit(serialize(request_, url_.authority, url_.target)); }

  void transmit(std::string bytes) {
    outgoing_ = std::move(bytes);
    parser_.reset();
    link_->write(outgoing_, then(&exchange::begin_reply));
  }

  void begin_reply(error_code status) {
    if (status) return on_broken(status);
    make_parser();
    receive();
  }

  // Not eager, because Beast 1.81 overlooks its body limit when it reads head and body in one go.
  void make_parser() {
    parser_.emplace();
    parser_->header_limit(block);
    parser_->body_limit(request_.reply_limit);
    parser_->skip(tunnelling_);
  }

  void receive() {
    const std::size_t room = incoming_.max_size() - incoming_.size();
    if (room == 0) return on_broken(http::error::buffer_overflow);
    link_->read_some(incoming_.prepare(std::min<std::size_t>(room, block)),
                     [self = shared_from_this()](error_code status, std::size_t size) {
                       self->incoming_.commit(size);
                       if (!self->outcome_) self->on_received(status);
                     });
  }

  void on_received(error_code status) {
    if (status == asio::error::eof) return on_end_of_stream();
    while (!status && incoming_.size() > 0) {
      incoming_.consume(parser_->put(incoming_.data(), status));
      if (status || !parser_->is_header_done()) continue;
      const unsigned code = parser_->get().result_int();
      if (code / 100 == 1) {
        make_parser();
      } else if (tunnelling_) {
        return on_tunnel(code);
      } else if (parser_->is_done()) {
        return on_reply();
      }
    }
    if (status && status != http::error::need_more) return on_broken(status);
    receive();
  }

  // This ends a reply that states no length, and breaks any other.
  void on_end_of_stream() {
    if (!parser_->got_some()) return on_broken(http::error::end_of_stream);
    error_code status;
    parser_->put_eof(status);
    status ? on_broken(status) : on_reply();
  }

  void on_reply() {
    auto& message = parser_->get();
    net::response reply{static_cast<int>(message.result_int()), std::move(message.body())};
    for (const auto& each : message) {
      reply.headers.push_back({std::string{each.name_string()}, std::string{each.value()}});
    }
    if (parser_->keep_alive() && incoming_.size() == 0) {
      pool_.give_back(pool_key_, std::exchange(link_, nullptr));
    }
    finish(std::move(reply));
  }

  void on_broken(error_code status) {
    if (status == http::error::header_limit) {
      return finish(fail(errc::limit_exceeded, "the headers from ", url_.authority,
                         " are longer than the limit of ", block, " bytes"));
    }
    if (status == http::error::body_limit || status == http::error::buffer_overflow) {
      return finish(fail(errc::limit_exceeded, "the reply of ", url_.authority,
                         " is longer than the limit of ", request_.reply_limit, " bytes"));
    }
    if (status == http::error::bad_version) {
      return finish(fail(errc::bad_reply, url_.authority, " does not answer in HTTP"));
    }
    // A server may close an idle connection at any moment; that is no failure of this request.
    if (reused_ && !(parser_ && parser_->got_some())) {
      link_->close();
      return open();
    }
    finish(fail(errc::unavailable, "the connection to ", url_.authority,
                " broke: ", status.message()));
  }

  asio::io_context& io_;
  connection_pool& pool_;
  net::request request_;
  context ctx_;
  net::url url_;
  std::optional<net::url> proxy_;
  std::shared_ptr<asio::ssl::context> tls_;
  std::string server_name_;
  std::string pool_key_;
  std::optional<dial> dial_;
  std::shared_ptr<connection> link_;
  bool reused_ = false;
  bool tunnelling_ = false;
  std::string outgoing_;
  boost::beast::flat_buffer incoming_{std::size_t{256} * 1024};
  std::optional<http::response_parser<http::string_body>> parser_;
  std::optional<result<net::response>> outcome_;
};

}  // namespace roster::detail
