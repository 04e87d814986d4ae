#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <roster/net/http.hpp>
#include <roster/os/read_file.hpp>

namespace roster::detail {

/// How to verify the etcd server, and how to log in to it.
struct etcd_login {
  std::shared_ptr<const net::tls_settings> tls;
  std::string user;
  std::string password;
};

/// What is in the file that a variable names; empty if it is not set.
inline result<std::string> read_etcd_pem(std::string_view variable, const context& ctx) {
  const auto path = ctx.env(variable);
  if (!path) return std::string{};
  // The message would otherwise repeat a private key.
  if (contains(*path, "-----")) return invalid(variable, " must name a file, not hold its text");
  auto text = os::read_file(*path, ctx);
  if (!text) {
    const errc code = text.error().code();
    return recoded(text.error(), code == errc::absent ? errc::invalid_input : code)
        .within(variable);
  }
  if (text->empty()) return invalid(variable, ": ", *path, " is empty");
  return text;
}

inline result<net::tls_settings> read_etcd_tls(const context& ctx) {
  const std::string skip = to_lower(ctx.env("ETCDCTL_INSECURE_SKIP_TLS_VERIFY").value_or(""));
  if (skip == "true" || skip == "t" || skip == "1") {
    return fail(errc::unsupported,
                "ETCDCTL_INSECURE_SKIP_TLS_VERIFY is set, but roster always verifies the server")
        .with_hint("unset it, and name the authority in ETCDCTL_CACERT");
  }
  auto authority = read_etcd_pem("ETCDCTL_CACERT", ctx);
  if (!authority) return authority.error();
  auto certificate = read_etcd_pem("ETCDCTL_CERT", ctx);
  if (!certificate) return certificate.error();
  auto key = read_etcd_pem("ETCDCTL_KEY", ctx);
  if (!key) return key.error();
  if (certificate->empty() != key->empty()) {
    return invalid("ETCDCTL_CERT and ETCDCTL_KEY must be set together");
  }
  return net::tls_settings{{}, std::move(*authority), std::move(*certificate), std::move(*key)};
}

/// Reads etcdctl's variables as etcdctl does, but never asks for a password.
inline result<etcd_login> read_etcd_login(bool secure, const context& ctx) {
  etcd_login login;
  if (secure) {
    auto tls = read_etcd_tls(ctx);
    if (!tls) return tls.error();
    login.tls = std::make_shared<net::tls_settings>(std::move(*tls));
  }
  const auto user = ctx.env("ETCDCTL_USER");
  if (!user) return login;
  if (const auto password = ctx.env("ETCDCTL_PASSWORD")) {
    login.user = *user;
    login.password = *password;
    return login;
  }
  std::string_view rest = *user;
  login.user = take_field(rest, ":");
  login.password = rest;
  if (!login.user.empty() && !login.password.empty()) return login;
  return invalid("ETCDCTL_USER must be USER:PASSWORD, unless ETCDCTL_PASSWORD is set");
}

}  // namespace roster::detail
