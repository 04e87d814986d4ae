#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include <roster/format/detail/plain_text.hpp>
#include <roster/google/detail/auth/jwt.hpp>
#include <roster/google/detail/auth/token_endpoint.hpp>
#include <roster/google/detail/metadata.hpp>
#include <roster/os/read_file.hpp>

namespace roster::detail {

/// A key or token file's text, however it was saved.
inline result<std::string> read_secret_file(const std::string& path, const context& ctx) {
  const auto bytes = os::read_file(path, ctx, std::size_t{1} << 20U);
  if (!bytes) return bytes.error();
  auto text = plain_text(*bytes);
  if (!text) return text.error().within(path);
  return text;
}

/// One credential of an Application Default Credentials file, on its way to a token.
class credential {
 public:
  credential(const json_object& fields, const google::token_request& wanted, const context& ctx)
      : fields_{fields}, wanted_{wanted}, ctx_{ctx} {}

  result<google::access_token> token() const {
    auto made = token_by_type();
    if (!made) return made;
    if (field("type") != "service_account") made->quota_project = field("quota_project_id");
    made->of_user = ends_with(field("type"), "authorized_user");
    if (made->universe_domain.empty()) made->universe_domain = universe();
    return made;
  }

 private:
  static constexpr std::string_view google_token_url = "https://oauth2.googleapis.com/token";

  std::string field(std::string_view name, std::string_view fallback = {}) const {
    const std::string_view value = json_text(fields_, name);
    return std::string{value.empty() ? fallback : value};
  }

  std::string universe() const { return field("universe_domain", "googleapis.com"); }

  std::string token_uri() const {
    return field("token_uri",
                 ctx_.env("CLOUDSDK_AUTH_TOKEN_HOST").value_or(std::string{google_token_url}));
  }

  result<void> require(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      if (field(name).empty()) return invalid("the field \"", name, "\" is missing");
    }
    return {};
  }

  google::token_request for_impersonating() const {
    google::token_request wider = wanted_;
    wider.scope = google::scopes::cloud_platform;
    return wider;
  }

  result<google::access_token> token_by_type() const {
    if (auto typed = require({"type"}); !typed) return typed.error();
    const std::string type = field("type");
    if (type == "service_account") return service_account();
    if (type == "authorized_user") return authorized_user();
    if (type == "impersonated_service_account") return impersonated();
    if (type == "external_account") return external_account();
    if (type == "external_account_authorized_user") return external_user();
    return fail(errc::unsupported, "credentials of type ", quote(type), " are not supported");
  }

  result<google::access_token> service_account() const {
    if (auto whole = require({"client_email", "private_key"}); !whole) return whole.error();
    constexpr std::chrono::seconds lifetime{3600};
    const auto issued = static_cast<std::int64_t>(std::time(nullptr));
    json_object claims{{"iss", field("client_email")},
                       {"scope", wanted_.scope},
                       {"iat", issued},
                       {"exp", issued + lifetime.count()}};
    // Other universes have no token endpoint; there the signed claims are the token.
    const bool self_signed = universe() != "googleapis.com";
    if (self_signed) {
      claims["sub"] = field("client_email");
    } else {
      claims["aud"] = google_token_url;
    }
    const auto jwt = make_jwt(claims, field("private_key"), field("private_key_id"));
    if (!jwt) return jwt.error();
    auto made = self_signed
                    ? google::access_token{*jwt, from_now(lifetime)}
                    : exchange_grant(token_uri(),
                                     {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
                                      {"assertion", *jwt}},
                                     wanted_, ctx_);
    if (!made) return made;
    made->account = field("client_email");
    made->project = field("project_id");
    return made;
  }

  // No scope is sent: a refresh token has those it was granted, and asking for others fails.
  result<google::access_token> authorized_user() const {
    if (auto whole = require({"client_id", "client_secret", "refresh_token"}); !whole) {
      return whole.error();
    }
    auto made = exchange_grant(token_uri(),
                               {{"grant_type", "refresh_token"},
                                {"client_id", field("client_id")},
                                {"client_secret", field("client_secret")},
                                {"refresh_token", field("refresh_token")}},
                               wanted_, ctx_);
    if (made || made.error().code() != errc::unauthenticated) return made;
    return recoded(made.error(), errc::unauthenticated)
        .with_hint("run `gcloud auth application-default login` again");
  }

  result<google::access_token> external_user() const {
    if (auto whole = require({"refresh_token", "token_url"}); !whole) return whole.error();
    return exchange_grant(
        field("token_url"),
        {{"grant_type", "refresh_token"}, {"refresh_token", field("refresh_token")}}, wanted_, ctx_,
        client());
  }

  oauth_client client() const {
    return {json_text(fields_, "client_id"), json_text(fields_, "client_secret")};
  }

  result<google::access_token> impersonated() const {
    if (auto whole = require({"service_account_impersonation_url"}); !whole) return whole.error();
    const google::token_request wider = for_impersonating();
    const auto source = credential{json_child(fields_, "source_credentials"), wider, ctx_}.token();
    if (!source) return source.error().within("source_credentials");
    json_object body{{"lifetime", "3600s"}};
    if (const auto& chain = json_list(fields_, "delegates"); !chain.empty())
      body["delegates"] = chain;
    auto made = impersonate(field("service_account_impersonation_url"), std::move(body), *source,
                            wanted_, ctx_);
    if (made) made->universe_domain = source->universe_domain;
    return made;
  }

  result<google::access_token> external_account() const {
    if (auto whole = require({"audience", "subject_token_type"}); !whole) return whole.error();
    const auto subject = subject_token(json_child(fields_, "credential_source"));
    if (!subject) return subject.error().within("credential_source");

    const std::string impersonation_url = field("service_account_impersonation_url");
    url_parameters form{
        {"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
        {"audience", field("audience")},
        {"scope", impersonation_url.empty() ? wanted_.scope : for_impersonating().scope},
        {"requested_token_type", "urn:ietf:params:oauth:token-type:access_token"},
        {"subject_token", *subject},
        {"subject_token_type", field("subject_token_type")}};
    const std::string user_project = field("workforce_pool_user_project");
    if (client().id.empty() && !user_project.empty()) {
      // Encoded twice, as Google's own library sends it.
      const json_object options{{"userProject", user_project}};
      form.emplace_back("options", net::percent_encode(boost::json::serialize(options)));
    }
    auto federated =
        exchange_grant(field("token_url", cat("https://sts.", universe(), "/v1/token")), form,
                       wanted_, ctx_, client());
    if (!federated || impersonation_url.empty()) return federated;
    const auto lifetime =
        json_count(json_child(fields_, "service_account_impersonation"), "token_lifetime_seconds");
    return impersonate(impersonation_url, {{"lifetime", cat(lifetime.value_or(3600), "s")}},
                       *federated, wanted_, ctx_);
  }

  result<std::string> subject_token(const json_object& source) const {
    for (const std::string_view kind : {"environment_id", "executable", "certificate"}) {
      if (!source.contains(kind)) continue;
      return fail(errc::unsupported, "a source of kind \"", kind,
                  kind == "environment_id" ? "\" (AWS)" : "\"", " is not supported")
          .with_hint("use a \"file\" or a \"url\"");
    }
    const std::string path{json_text(source, "file")};
    if (path.empty() == json_text(source, "url").empty()) {
      return invalid("it must have either \"file\" or \"url\"");
    }
    const auto text = path.empty() ? download(source) : read_secret_file(path, ctx_);
    if (!text) return text.error();

    const json_object& format = json_child(source, "format");
    std::string token{trim(*text)};
    if (json_text(format, "type") == "json") {
      const auto document = parse_json_object(*text);
      if (!document) return document.error().within("the subject token");
      token = json_text(*document, json_text(format, "subject_token_field_name"));
    }
    if (token.empty()) return invalid("it gives no subject token");
    return token;
  }

  result<std::string> download(const json_object& source) const {
    auto made = credential_call("getting the subject token", json_text(source, "url"), wanted_);
    if (!made) return made.error();
    for (const auto& each : json_child(source, "headers")) {
      made->request.headers.push_back(
          {std::string{each.key()}, std::string{json_text(each.value())}});
    }
    made->check = [](const net::response& reply) -> result<void> {
      if (reply.status == 200) return {};
      return error{code_of_status(reply.status), describe_status(reply.status, {})};
    };
    auto reply = net::fetch(wanted_.transport, std::move(*made), ctx_, wanted_.retry);
    if (!reply) return reply.error();
    return std::move(reply->body);
  }

  const json_object& fields_;
  const google::token_request& wanted_;
  const context& ctx_;
};

}  // namespace roster::detail
