#include <algorithm>
#include <utility>

#include "access.hpp"
#include "options.hpp"
#include "services.hpp"

namespace roster_emulator {
namespace {

constexpr const char* client_id = "emulator-client";
constexpr const char* client_secret = "emulator-secret";
constexpr const char* account_prefix = "projects/-/serviceAccounts/";
constexpr const char* access_token_type = "urn:ietf:params:oauth:token-type:access_token";
constexpr const char* jwt_token_type = "urn:ietf:params:oauth:token-type:jwt";
constexpr const char* pool_audience =
    "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/pool/providers/oidc";

[[noreturn]] void refuse_grant(const char* error, const std::string& why, int status = 400) {
  throw refusal{json_reply({{"error", error}, {"error_description", why}}, status)};
}

json::object token_document(world& state, const std::string& principal, const std::string& scope) {
  const auto scopes = short_scopes(split(scope, ' '));
  if (scopes.empty()) refuse_grant("invalid_scope", "Invalid OAuth scope.");
  return {{"access_token", issue_token(state, principal, scopes, state.token_lifetime)},
          {"expires_in", state.token_lifetime},
          {"token_type", "Bearer"}};
}

json::object grant_assertion(world& state, const request& in, const string_map& form) {
  json::object claims;
  try {
    claims = verified_claims(state, value_of(form, "assertion"));
  } catch (const std::invalid_argument& error) {
    refuse_grant("invalid_grant", error.what());
  }
  const auto here = (in.tls ? "https://" : "http://") + in.header("host") + in.path;
  if (!contains({"https://oauth2.googleapis.com/token", here}, string_at(claims, "aud"))) {
    refuse_grant("invalid_grant", "Invalid JWT: Failed audience check.");
  }
  return token_document(state, string_at(claims, "iss"), string_at(claims, "scope"));
}

json::object grant_refresh(world& state, const request& in, const string_map& form) {
  const auto header = in.header("authorization");
  std::string_view basic = header;
  const auto client = consume(basic, "Basic ")
                          ? base64_decode(basic).value_or("")
                          : value_of(form, "client_id") + ':' + value_of(form, "client_secret");
  if (client != std::string{client_id} + ':' + client_secret) {
    refuse_grant("invalid_client", "The OAuth client was not found.", 401);
  }
  const auto principal = value_of(state.refresh_tokens, value_of(form, "refresh_token"));
  if (principal.empty()) refuse_grant("invalid_grant", "Token has been expired or revoked.");
  // A refresh can only narrow what the login was given.
  const auto whole = std::string{scope_prefix} + "cloud-platform";
  const auto scope = value_of(form, "scope");
  if (!scope.empty() && scope != whole) refuse_grant("invalid_scope", "Not granted: " + scope);
  return token_document(state, principal, whole);
}

json::object grant_exchange(world& state, const string_map& form) {
  if (value_of(form, "requested_token_type") != access_token_type ||
      !starts_with(value_of(form, "subject_token_type"), "urn:ietf:params:")) {
    refuse_grant("invalid_request", "Invalid token type.");
  }
  if (!starts_with(value_of(form, "audience"), "//iam.")) {
    refuse_grant("invalid_target", "Invalid audience.");
  }
  const auto principal = value_of(state.subject_tokens, value_of(form, "subject_token"));
  if (principal.empty()) refuse_grant("invalid_grant", "The subject token is invalid.");
  auto made = token_document(state, principal, value_of(form, "scope"));
  made["issued_token_type"] = access_token_type;
  return made;
}

void check_chain(const world& state, std::string caller, const strings& chain) {
  for (std::string_view link : chain) {
    if (!consume(link, account_prefix)) {
      throw refusal{rpc_error(400, "Invalid form of account ID " + std::string{link})};
    }
    const auto next = state.accounts.find(std::string{link});
    if (next == state.accounts.end() || !contains(next->second.impersonators, caller)) {
      const std::string permission = "iam.serviceAccounts.getAccessToken";
      throw refusal{rpc_error(403, "Permission '" + permission + "' denied on resource.",
                              error_info("IAM_PERMISSION_DENIED", {{"permission", permission}}))};
    }
    caller = link;
  }
}

strings strings_at(const json::object& object, const char* key) {
  strings list;
  const auto* found = object.if_contains(key);
  if (!found || !found->is_array()) return list;
  for (const auto& element : found->get_array()) list.emplace_back(element.as_string());
  return list;
}

json::object key_file(world& state, const std::string& email, const std::string& base_url) {
  const auto id = state.random_text(40);
  const auto& key = state.accounts[email].keys[id] = make_rsa_key();
  return {{"type", "service_account"}, {"project_id", state.project},
          {"private_key_id", id},      {"private_key", private_pem(key)},
          {"client_email", email},     {"token_uri", base_url + "/token"}};
}

json::object login_file(world& state, const std::string& email, const std::string& base_url) {
  const auto token = "refresh-" + state.random_text(24);
  state.refresh_tokens[token] = email;
  return {{"type", "authorized_user"},
          {"client_id", client_id},
          {"client_secret", client_secret},
          {"refresh_token", token},
          {"token_uri", base_url + "/token"}};
}

json::object external_file(world& state, const std::string& email, const std::string& base_url) {
  const auto token = "subject-" + state.random_text(24);
  state.subject_tokens[token] = email;
  return {{"type", "external_account"},
          {"audience", pool_audience},
          {"subject_token_type", jwt_token_type},
          {"token_url", base_url + "/v1/token"},
          {"credential_source", json::object{{"url", base_url + "/subject-token?for=" + email}}}};
}

}  // namespace

reply serve_token(world& state, const request& in) {
  if (in.method != "POST") return html_error(404);
  if (!starts_with(in.header("content-type"), "application/x-www-form-urlencoded")) {
    refuse_grant("invalid_request", "A form is expected.");
  }
  const auto form = parse_form(in.body);
  const auto type = value_of(form, "grant_type");
  if (in.path == "/v1/token") {
    if (type == "urn:ietf:params:oauth:grant-type:token-exchange") {
      return json_reply(grant_exchange(state, form));
    }
  } else if (type == "urn:ietf:params:oauth:grant-type:jwt-bearer") {
    return json_reply(grant_assertion(state, in, form));
  } else if (type == "refresh_token") {
    return json_reply(grant_refresh(state, in, form));
  }
  refuse_grant("unsupported_grant_type", "Invalid grant_type: " + type);
}

reply serve_subject_token(const world& state, const request& in) {
  for (const auto& [token, principal] : state.subject_tokens) {
    if (in.query.count("for") != 0 && in.parameter("for") != principal) continue;
    if (in.parameter("format") == "json") return json_reply(json::object{{"id_token", token}});
    return {200, "text/plain", token};
  }
  return html_error(404);
}

reply serve_impersonation(world& state, const request& in) {
  const auto parts = split(std::string_view{in.path}.substr(std::string_view{"/v1/"}.size()), ':');
  if (in.method != "POST" || parts.size() != 2 || parts[1] != "generateAccessToken") {
    return html_error(404);
  }
  const auto caller = authenticate(state, in, "iamcredentials", {"cloud-platform", "iam"});
  const auto body = json_body(in, {"scope", "lifetime", "delegates"});
  auto chain = strings_at(body, "delegates");
  chain.push_back(parts[0]);
  check_chain(state, caller.principal, chain);
  const auto scopes = short_scopes(strings_at(body, "scope"));
  const auto lifetime = body.contains("lifetime") ? string_at(body, "lifetime") : "3600s";
  const auto seconds = to_integer(lifetime.substr(0, lifetime.find('s'))).value_or(0);
  if (scopes.empty() || seconds < 1 || seconds > 43200 || lifetime.back() != 's') {
    return rpc_error(400, "A scope, and a lifetime of 1s to 43200s, are required.");
  }
  const auto token = issue_token(state, split(parts[0], '/').back(), scopes,
                                 std::min(seconds, state.token_lifetime));
  return json_reply({{"accessToken", token}, {"expireTime", rfc3339(state.tokens[token].expires)}});
}

json::object issue_credentials(world& state, const json::value& wanted,
                               const std::string& base_url) {
  const options in{wanted, "credentials", "type email impersonate delegates https"};
  const auto type = in.get<std::string>("type", "service_account");
  const bool is_key = type == "service_account";
  if (!is_key && type != "authorized_user" && type != "external_account") {
    in.fail("unknown type '" + type + "'");
  }
  auto email = in.get("email", is_key ? state.account_email("robot") : grant{}.principal);
  const auto make = is_key ? key_file : type == "authorized_user" ? login_file : external_file;
  auto file = make(state, email, base_url);
  const auto target = in.get<std::string>("impersonate");
  if (target.empty()) return file;
  if (make != external_file) {
    file = json::object{{"type", "impersonated_service_account"}, {"source_credentials", file}};
  }
  file["service_account_impersonation_url"] =
      base_url + "/v1/" + account_prefix + target + ":generateAccessToken";
  json::array delegates;
  for (const auto& delegate : in.get<strings>("delegates")) {
    state.accounts[delegate].impersonators.push_back(std::exchange(email, delegate));
    delegates.emplace_back(account_prefix + delegate);
  }
  if (!delegates.empty()) file["delegates"] = delegates;
  state.accounts[target].impersonators.push_back(email);
  return file;
}

}  // namespace roster_emulator
