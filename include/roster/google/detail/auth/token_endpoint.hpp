#pragma once

#include <chrono>
#include <cstddef>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/google/detail/api_error.hpp>
#include <roster/google/detail/auth/token_reply.hpp>
#include <roster/net/batch.hpp>
#include <roster/net/detail/base64.hpp>
#include <roster/net/url.hpp>
#include <roster/os/detail/utc_time.hpp>

// The two kinds of server that hand out tokens: OAuth endpoints, and IAM Credentials.
namespace roster::detail {

/// A call that names only the server in its errors, since the rest of a URL may be secret.
inline result<net::call> credential_call(std::string_view purpose, std::string_view url,
                                         const google::token_request& wanted) {
  const auto parts = net::parse_url(url);
  if (!parts) return parts.error().within(purpose);
  net::call made{cat(purpose, " at ", parts->authority)};
  made.request.url = url;
  made.request.tls = wanted.tls;
  made.request.reply_limit = std::size_t{1} << 20U;
  return made;
}

inline result<void> check_oauth_reply(const net::response& reply,
                                      const std::vector<std::string>& secrets) {
  if (reply.ok()) return {};
  const json_object body = parse_json_object(reply.body).value_or({});
  const std::string_view kind = json_text(body, "error");
  const std::string_view description = json_text(body, "error_description");
  errc code = code_of_status(reply.status);
  if (reply.status / 100 == 4 && code != errc::unavailable && code != errc::rate_limited) {
    code = errc::unauthenticated;
  }
  for (const std::string_view passing :
       {"internal_failure", "server_error", "temporarily_unavailable"}) {
    if (kind == passing || description == passing) code = errc::unavailable;
  }
  std::string said = cat(kind, description.empty() ? "" : ": ", description);
  for (const std::string& secret : secrets) {
    said = redact(redact(std::move(said), secret), net::percent_encode(secret));
  }
  return error{code, describe_status(reply.status, std::move(said))};
}

/// A client's id and secret, sent as HTTP Basic.
struct oauth_client {
  std::string_view id;
  std::string_view secret;
};

inline result<google::access_token> exchange_grant(std::string_view url, const url_parameters& form,
                                                   const google::token_request& wanted,
                                                   const context& ctx, oauth_client client = {}) {
  auto made = credential_call("getting a token", url, wanted);
  if (!made) return made.error();
  made->request.method = "POST";
  made->request.body = encode_parameters(form);
  made->request.headers = {{"Content-Type", "application/x-www-form-urlencoded"}};
  std::vector<std::string> secrets{std::string{client.secret}};
  if (!client.id.empty()) {
    secrets.push_back(encode_base64(cat(client.id, ":", client.secret)));
    made->request.headers.push_back({"Authorization", "Basic " + secrets.back()});
  }
  for (const auto& [name, value] : form) {
    if (name == "assertion" || ends_with(name, "_token") || name == "client_secret") {
      secrets.push_back(value);
    }
  }
  made->check = [&secrets](const net::response& reply) {
    return check_oauth_reply(reply, secrets);
  };
  const auto reply = net::fetch(wanted.transport, std::move(*made), ctx, wanted.retry);
  if (!reply) return reply.error();
  return parse_token_reply(reply->body);
}

/// Trades `source` for a token of the service account that `url` names.
inline result<google::access_token> impersonate(std::string_view url, json_object body,
                                                const google::access_token& source,
                                                const google::token_request& wanted,
                                                const context& ctx) {
  const std::string_view method = last_segment(url);
  const std::string account = percent_decode(method.substr(0, method.rfind(':')));
  auto made = credential_call(cat("impersonating ", account), url, wanted);
  if (!made) return made.error();
  body["scope"].emplace_array().emplace_back(wanted.scope);
  made->request.method = "POST";
  made->request.body = boost::json::serialize(body);
  made->request.headers = {{"Authorization", "Bearer " + source.value},
                           {"Content-Type", "application/json"}};
  if (!source.quota_project.empty()) {
    made->request.headers.push_back({"x-goog-user-project", source.quota_project});
  }
  made->check = [&](const net::response& reply) -> result<void> {
    if (reply.ok()) return {};
    const api_error refusal{reply};
    const error refused{refusal.code(),
                        describe_status(reply.status, redact(refusal.message, source.value))};
    if (refusal.code() != errc::permission_denied) return refused;
    return refused.with_hint(
        "grant the permission iam.serviceAccounts.getAccessToken with `gcloud iam "
        "service-accounts add-iam-policy-binding ",
        account, " --member=CALLER --role=roles/iam.serviceAccountTokenCreator`");
  };
  const auto reply = net::fetch(wanted.transport, std::move(*made), ctx, wanted.retry);
  if (!reply) return reply.error();

  const json_object fields = parse_json_object(reply->body).value_or({});
  google::access_token token{std::string{json_text(fields, "accessToken")}};
  if (token.value.empty()) return error{errc::bad_reply, "the token server sent no accessToken"};
  if (const auto end = parse_utc_time(json_text(fields, "expireTime"))) {
    token.expiry = from_now(in_clock_units(std::chrono::seconds{*end - std::time(nullptr)}));
  }
  token.account = account;
  return token;
}

}  // namespace roster::detail
