#pragma once

#include <memory>
#include <string>
#include <utility>

#include <roster/google/client_options.hpp>
#include <roster/google/detail/auth/quota_project.hpp>
#include <roster/google/detail/metadata.hpp>
#include <roster/google/token.hpp>

namespace roster::detail {

inline std::shared_ptr<const net::tls_settings> google_tls(const google::client_options& options,
                                                           const context& ctx) {
  std::string file = options.ca_file;
  if (file.empty()) file = first_variable(ctx, {"CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE"});
  if (file.empty()) return nullptr;
  return std::make_shared<net::tls_settings>(net::tls_settings{std::move(file)});
}

/// A new token for `scope`, with its quota project and universe settled.
inline result<google::access_token> settled_token(const google::any_tokens& source,
                                                  const std::string& scope,
                                                  const google::client_options& options,
                                                  const net::any_transport& transport,
                                                  const context& ctx) {
  const google::token_request wanted{scope, transport, options.retry, google_tls(options, ctx)};
  auto fresh = options.access_token.empty()
                   ? source.fetch(wanted, ctx)
                   : google::fixed_token{options.access_token}.fetch(wanted, ctx);
  if (!fresh) return fresh;
  if (fresh->origin.empty()) fresh->origin = "the token source";
  ctx.log(log_level::debug, cat("using credentials from ", fresh->origin));

  auto quota = choose_quota_project(options.quota_project, *fresh, ctx);
  if (!quota) return quota.error().within("finding the quota project");
  fresh->quota_project = std::move(*quota);

  const std::string universe =
      first_variable(ctx, {"GOOGLE_CLOUD_UNIVERSE_DOMAIN", "CLOUDSDK_CORE_UNIVERSE_DOMAIN"});
  std::string& own = fresh->universe_domain;
  if (own.empty()) own = universe.empty() ? "googleapis.com" : universe;
  if (!is_host_name(own))
    return invalid("the universe domain ", quote(own), " is not a domain name");
  if (universe.empty() || universe == own) return fresh;
  return fail(errc::conflict, "the credentials from ", fresh->origin, " belong to the universe ",
              own, ", but GOOGLE_CLOUD_UNIVERSE_DOMAIN is ", quote(universe));
}

}  // namespace roster::detail
