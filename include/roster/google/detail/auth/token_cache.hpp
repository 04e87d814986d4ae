#pragma once

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <roster/google/client_options.hpp>
#include <roster/google/detail/auth/quota_project.hpp>
#include <roster/google/metadata.hpp>
#include <roster/google/token.hpp>

namespace roster::detail {

inline std::shared_ptr<const net::tls_settings> google_tls(const google::client_options& options,
                                                           const context& ctx) {
  std::string file = options.ca_file;
  if (file.empty()) file = first_variable(ctx, {"CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE"});
  if (file.empty()) return nullptr;
  return std::make_shared<net::tls_settings>(net::tls_settings{std::move(file)});
}

/// Keeps one scope's token fresh, with its quota project and universe settled.
class token_cache {
 public:
  token_cache(google::any_tokens tokens, std::string scope, google::client_options options,
              net::any_transport transport)
      : tokens_{std::move(tokens)},
        scope_{std::move(scope)},
        options_{std::move(options)},
        transport_{std::move(transport)} {}

  /// The current token, fetched anew shortly before it expires.
  result<google::access_token> current(const context& ctx) {
    if (token_ && clock::now() < refresh_at_) return *token_;
    // If the token server is down and the old token still works, stop early enough to use that
    // token.
    const bool usable = token_ && clock::now() < token_->expiry;
    const auto spare = usable ? time_left(clock::now(), std::min(token_->expiry, ctx.deadline()))
                              : clock::duration{};
    auto fresh = fetch_token(usable ? ctx.with_timeout(spare / 4) : ctx);
    const auto now = clock::now();
    if (!fresh && token_ && now < token_->expiry && fresh.error().retryable()) {
      refresh_at_ = after(now, time_left(now, token_->expiry) / 2);
      return *token_;
    }
    if (!fresh) return fresh;
    // The metadata server repeats a token until 300 s remain, so the margin must be below that.
    const clock::duration margin = std::chrono::seconds{225};
    refresh_at_ = after(fresh->expiry, -std::min(margin, time_left(now, fresh->expiry) / 2));
    token_ = *fresh;
    return fresh;
  }

  /// Forgets a token that a server refused, unless it has been replaced already.
  void reject(const google::access_token& refused) {
    if (token_ && token_->value == refused.value) token_.reset();
  }

 private:
  result<google::access_token> fetch_token(const context& ctx) const {
    const google::token_request wanted{scope_, transport_, options_.retry,
                                       google_tls(options_, ctx)};
    auto fresh = options_.access_token.empty()
                     ? tokens_.fetch(wanted, ctx)
                     : google::fixed_token{options_.access_token}.fetch(wanted, ctx);
    if (!fresh) {
      // A source that is named but cannot be authorised is broken, and first_of must not skip it.
      if (fresh.error().code() != errc::absent) return fresh;
      return recoded(fresh.error(), errc::unauthenticated);
    }
    if (fresh->origin.empty()) fresh->origin = "the token source";
    ctx.log(log_level::debug, cat("using credentials from ", fresh->origin));

    auto quota = choose_quota_project(options_.quota_project, *fresh, ctx);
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

  google::any_tokens tokens_;
  std::string scope_;
  google::client_options options_;
  net::any_transport transport_;
  std::optional<google::access_token> token_;
  clock::time_point refresh_at_;
};

}  // namespace roster::detail
