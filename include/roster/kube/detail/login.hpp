#pragma once

#include <memory>
#include <string>
#include <utility>

#include <roster/kube/detail/find_config.hpp>

namespace roster::detail {

/// The credentials of one configuration, as they change over time.
class kube_login {
 public:
  explicit kube_login(kube_config config)
      : config_{std::move(config)},
        token_{config_.token},
        tls_{std::make_shared<net::tls_settings>(config_.tls)} {}

  const kube_config& config() const { return config_; }
  const std::string& token() const { return token_; }

  result<void> sign(net::request& wanted, const context& ctx) {
    if (!config_.token_file.empty()) {
      // Read every time: the kubelet replaces the file before the token expires.
      const auto text = os::read_file(config_.token_file, ctx);
      if (!text) return error{errc::unauthenticated, text.error().message()};
      token_ = trim(*text);
    } else if (config_.plugin && config_.token.empty() && !plugin_asked_) {
      if (auto asked = ask_plugin(ctx); !asked) return asked;
    }
    if (!token_.empty()) wanted.headers.push_back({"Authorization", "Bearer " + token_});
    wanted.tls = tls_;
    return {};
  }

  /// Drops what the server has refused, and tells whether the next credentials may differ.
  bool renew() {
    plugin_asked_ = false;
    return config_.plugin || !config_.token_file.empty();
  }

 private:
  result<void> ask_plugin(const context& ctx) {
    const auto printed = output_of(*config_.plugin, errc::unauthenticated, ctx);
    if (!printed && !ctx.may_continue()) return printed.error();
    if (!printed) {
      const bool hint = printed.error().code() == errc::absent && !config_.plugin_hint.empty();
      return fail(errc::unauthenticated,
                  "the kubeconfig's credential plugin failed: ", printed.error().message())
          .with_hint(hint ? printable(config_.plugin_hint) : "");
    }
    const json_object answer = parse_json_object(*printed).value_or({});
    const json_object& status = json_child(answer, "status");
    token_ = json_text(status, "token");
    net::tls_settings tls = config_.tls;
    if (const auto certificate = json_text(status, "clientCertificateData"); !certificate.empty()) {
      tls.certificate_pem = certificate;
      tls.key_pem = json_text(status, "clientKeyData");
      tls_ = std::make_shared<net::tls_settings>(std::move(tls));
    } else if (token_.empty()) {
      return fail(errc::unauthenticated, "the credential plugin ", config_.plugin->program,
                  " printed no ExecCredential with a token or a certificate");
    }
    plugin_asked_ = true;
    return {};
  }

  kube_config config_;
  std::string token_;
  std::shared_ptr<const net::tls_settings> tls_;
  bool plugin_asked_ = false;
};

}  // namespace roster::detail
