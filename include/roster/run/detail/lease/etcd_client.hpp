#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/format/detail/json_value.hpp>
#include <roster/net/batch.hpp>
#include <roster/net/detail/proxy.hpp>
#include <roster/net/detail/status.hpp>
#include <roster/run/detail/lease/etcd_login.hpp>

namespace roster::detail {

/// Talks to etcd's JSON gateway. It stays with one endpoint until that fails.
class etcd_client {
 public:
  etcd_client(std::vector<std::string> endpoints, net::retry_policy retry,
              net::any_transport transport)
      : endpoints_{std::move(endpoints)}, retry_{retry}, transport_{std::move(transport)} {}

  // Copies would share the transport.
  etcd_client(etcd_client&&) = default;
  etcd_client& operator=(etcd_client&&) = default;

  /// The reply to a method such as `kv/txn`. Temporary faults are retried, so it may run twice.
  result<json_object> call(std::string_view method, const json_object& body,
                           const std::string& purpose, const context& ctx) {
    if (!login_) {
      auto login = read_etcd_login(starts_with(endpoints_.front(), "https://"), ctx);
      if (!login) return login.error();
      login_ = std::move(*login);
    }
    if (login_->user.empty()) return post(method, body, purpose, ctx);
    if (logged_in_) {
      auto reply = post(method, body, purpose, ctx);
      if (reply || !needs_new_token(reply.error().code())) return reply;
    }
    const auto known = log_in(ctx);
    logged_in_ = known.has_value();
    if (!known) return known.error();
    return post(method, body, purpose, ctx);
  }

 private:
  // A token lasts for minutes, and does not survive a restart. A server that gave no token may need
  // one by now.
  bool needs_new_token(errc code) const {
    return code == errc::unauthenticated || (code == errc::permission_denied && token_.empty());
  }

  result<void> log_in(const context& ctx) {
    token_.clear();
    json_object who;
    who["name"] = login_->user;
    who["password"] = login_->password;
    const auto reply = post("auth/authenticate", who, "logging in to etcd", ctx);
    if (!reply) {
      // etcdctl too goes on without a token.
      if (contains(reply.error().message(), "authentication is not enabled")) return {};
      return reply.error();
    }
    token_ = json_text(*reply, "token");
    if (token_.empty()) return fail(errc::bad_reply, "logging in to etcd: the reply has no token");
    return {};
  }

  result<json_object> post(std::string_view method, const json_object& body,
                           const std::string& purpose, const context& ctx) {
    net::call attempt{
        purpose,
        {"POST", {}, {{"Content-Type", "application/json"}}, boost::json::serialize(body)}};
    attempt.request.tls = login_->tls;
    if (!token_.empty()) attempt.request.headers.push_back({"Authorization", token_});
    // A silent member must leave time for the others.
    const auto left = time_left(clock::now(), ctx.deadline());
    attempt.attempt_timeout = std::min(retry_.attempt_timeout,
                                       scaled(left, 1.0 / static_cast<double>(endpoints_.size())));
    attempt.connect_attempts =
        std::max(retry_.connect_attempts, static_cast<int>(endpoints_.size()));
    attempt.prepare = [&](net::request& http) -> result<void> {
      if (std::exchange(in_doubt_, true)) current_ = (current_ + 1) % endpoints_.size();
      http.url = cat(endpoints_[current_], "/v3/", method);
      return {};
    };
    json_object answer;
    attempt.check = [&](const net::response& reply) -> result<void> {
      auto read = read_reply(reply);
      if (!read) return read.error().within(endpoints_[current_]);
      answer = std::move(*read);
      in_doubt_ = false;
      return {};
    };
    if (auto sent = net::fetch(transport_, std::move(attempt), with_go_proxy_rules(ctx), retry_);
        !sent) {
      return with_tls_hint(sent.error());
    }
    return answer;
  }

  result<json_object> read_reply(const net::response& reply) const {
    // A streaming method answers with an object a line, each around a result or an error.
    std::string_view lines = reply.body;
    const std::string_view first = take_field(lines, "\n");
    const auto parsed = parse_json_object(first);
    if (!parsed && !reply.ok()) return refusal(reply.status, first.substr(0, 200));
    const json_object whole = parsed.value_or({});
    if (const json_object& fault = json_child(whole, "error"); !fault.empty()) {
      return refusal(json_count(fault, "http_code").value_or(reply.ok() ? 503 : reply.status),
                     json_text(fault, "message"));
    }
    if (!reply.ok()) return refusal(reply.status, json_text(whole, "message"));
    const json_object& answer = whole.contains("result") ? json_child(whole, "result") : whole;
    // The gateway leaves out what is false or zero, so any other JSON would pass for an answer.
    if (!answer.contains("header")) return fail(errc::bad_reply, "the reply is not one of etcd's");
    return answer;
  }

  error refusal(int status, std::string_view said) const {
    const std::string message =
        describe_status(status, redact(redact(std::string{said}, token_), login_->password));
    const errc code = code_of_status(status);
    if (contains(said, "CommonName of client")) {
      return error{errc::unauthenticated, message}.with_hint(
          "with users on, etcd's gateway takes only a certificate without a common name; give such "
          "a one in "
          "ETCDCTL_CERT, and log in with ETCDCTL_USER and ETCDCTL_PASSWORD");
    }
    if (code == errc::unauthenticated || contains(said, "user name is empty") ||
        contains(said, "authentication failed") || contains(said, "auth store is old")) {
      return error{errc::unauthenticated, message}.with_hint(
          "check ETCDCTL_USER and ETCDCTL_PASSWORD");
    }
    if (code == errc::permission_denied && login_->user.empty()) {
      return error{code, message}.with_hint("set ETCDCTL_USER and ETCDCTL_PASSWORD");
    }
    if (code == errc::permission_denied) {
      return error{code, message}.with_hint(
          "the user needs a role with readwrite permission on the key, as a prefix");
    }
    if (code == errc::not_found && !contains(said, "lease not found")) {
      return error{errc::bad_reply, message}.with_hint(
          "this must be the client port of etcd 3.4 or later, with its gRPC gateway on");
    }
    // To a caller, a conflict means that the lease is lost.
    return {code == errc::conflict ? errc::bad_reply : code, message};
  }

  static error with_tls_hint(const error& failure) {
    // The server's refusal of a client reaches it only as a TLS alert.
    if (contains(failure.message(), " alert ")) {
      return failure.with_hint("check ETCDCTL_CERT and ETCDCTL_KEY");
    }
    if (failure.code() != errc::untrusted) return failure;
    return failure.with_hint("check the host's name and ETCDCTL_CACERT");
  }

  std::vector<std::string> endpoints_;
  net::retry_policy retry_;
  net::any_transport transport_;
  std::optional<etcd_login> login_;
  std::string token_;
  std::size_t current_ = 0;
  bool logged_in_ = false;
  bool in_doubt_ = false;  // The current endpoint has not answered its last request well.
};

}  // namespace roster::detail
