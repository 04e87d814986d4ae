#include "access.hpp"

#include <algorithm>
#include <boost/json/parse.hpp>

namespace roster_emulator {
namespace {

json::object jwt_part(const std::string& encoded) {
  boost::system::error_code error;
  auto part = json::parse(base64_decode(encoded).value_or(""), error);
  if (error || !part.is_object()) throw std::invalid_argument{"Malformed JWT."};
  return std::move(part.get_object());
}

void check_times(const json::object& claims) {
  const auto seconds = [&](const char* key) {
    const auto* value = claims.if_contains(key);
    return value && value->is_int64() ? value->get_int64() : 0;
  };
  const auto now = wall_clock::to_time_t(wall_clock::now());
  const auto issued = seconds("iat");
  const auto expires = seconds("exp");
  if (issued <= 0 || issued > now + 300 || expires <= now || expires - issued > 3600) {
    throw std::invalid_argument{"Invalid JWT: check iat and exp; it may live 60 minutes at most."};
  }
}

std::optional<grant> self_signed_grant(const world& state, const std::string& jwt,
                                       const std::string& service) {
  json::object claims;
  try {
    claims = verified_claims(state, jwt);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
  grant given;
  given.principal = string_at(claims, "iss");
  const auto audience = string_at(claims, "aud");
  const auto scope = string_at(claims, "scope");
  if (string_at(claims, "sub") != given.principal || audience.empty() == scope.empty()) {
    return std::nullopt;
  }
  if (audience.empty()) given.scopes = short_scopes(split(scope, ' '));
  const auto universe = state.universe_domain.empty() ? "googleapis.com" : state.universe_domain;
  if (scope.empty() && audience != "https://" + service + '.' + universe + '/') return std::nullopt;
  return given;
}

}  // namespace

grant authenticate(const world& state, const request& in, const std::string& service,
                   const strings& scopes) {
  const auto refuse = [&](int status, const char* reason, const char* detail, const char* message) {
    auto info = error_info(detail, {{"service", service + ".googleapis.com"}});
    auto answer = service == "compute" ? api_error(status, reason, message, std::move(info))
                                       : rpc_error(status, message, std::move(info));
    answer.headers["WWW-Authenticate"] = "Bearer realm=\"https://accounts.google.com/\"";
    return refusal{std::move(answer)};
  };
  const auto header = in.header("authorization");
  if (!starts_with(header, "Bearer ")) {
    throw refuse(401, "required", "CREDENTIALS_MISSING", "Request is missing a credential.");
  }
  const auto token = header.substr(header.find(' ') + 1);
  const auto known = state.tokens.find(token);
  const auto caller =
      known != state.tokens.end() ? known->second : self_signed_grant(state, token, service);
  if (!caller || caller->expires <= wall_clock::now()) {
    throw refuse(401, "authError",
                 caller ? "ACCESS_TOKEN_EXPIRED" : "ACCESS_TOKEN_TYPE_UNSUPPORTED",
                 "Request had invalid authentication credentials.");
  }
  if (std::none_of(scopes.begin(), scopes.end(),
                   [&](const std::string& scope) { return contains(caller->scopes, scope); })) {
    throw refuse(403, "insufficientPermissions", "ACCESS_TOKEN_SCOPE_INSUFFICIENT",
                 "Request had insufficient authentication scopes.");
  }
  return *caller;
}

bool is_denied(const world& state, const grant& caller, const std::string& permission) {
  const auto owner = state.accounts.find(caller.principal);
  return contains(state.denied, permission) || contains(caller.denied, permission) ||
         (owner != state.accounts.end() && contains(owner->second.denied, permission));
}

bool spend(world& state, quota& from, long long units) {
  const std::chrono::milliseconds window{state.window_ms};
  if (const auto passed = (wall_clock::now() - state.window_start) / window; passed > 0) {
    state.window_start += passed * window;
    state.requests.used = state.filtered_lists.used = 0;
  }
  if (from.limit >= 0 && from.used + units > from.limit) return false;
  from.used += units;
  return true;
}

std::string issue_token(world& state, const std::string& principal, const strings& scopes,
                        long long seconds) {
  auto token = "emulated-" + state.random_text(24);
  state.tokens[token] = {principal, scopes, {}, wall_clock::now() + std::chrono::seconds{seconds}};
  return token;
}

json::object verified_claims(const world& state, const std::string& jwt) {
  const auto parts = split(jwt, '.');
  if (parts.size() != 3 || jwt.find_first_of("=+/") != std::string::npos) {
    throw std::invalid_argument{"Malformed JWT."};
  }
  const auto header = jwt_part(parts[0]);
  auto claims = jwt_part(parts[1]);
  const auto signer = state.accounts.find(string_at(claims, "iss"));
  if (signer == state.accounts.end()) throw std::invalid_argument{"Account not found."};
  const auto key_id = string_at(header, "kid");
  const auto signature = base64_decode(parts[2]).value_or("");
  const auto& keys = signer->second.keys;
  const bool signed_well = std::any_of(keys.begin(), keys.end(), [&](const auto& key) {
    return (key_id.empty() || key_id == key.first) &&
           verify_rs256(key.second, parts[0] + '.' + parts[1], signature);
  });
  if (string_at(header, "alg") != "RS256" || !signed_well) {
    throw std::invalid_argument{"Invalid JWT Signature."};
  }
  check_times(claims);
  return claims;
}

strings short_scopes(const strings& urls) {
  strings scopes;
  for (std::string_view url : urls) {
    if (consume(url, scope_prefix)) scopes.emplace_back(url);
  }
  return scopes;
}

}  // namespace roster_emulator
