#pragma once

#include <string>
#include <utility>

#include <roster/google/detail/auth/token_reply.hpp>
#include <roster/google/detail/metadata.hpp>

namespace roster {
namespace detail {

/// GKE's server has been known to leave its header out of replies with tokens, and out of the
/// refusals that say what to correct.
inline result<void> check_expected_token_reply(const net::response& reply) {
  if (reply.ok() && parse_token_reply(reply.body)) return {};
  if (reply.status == 403) return metadata_refusal(reply);
  const std::string_view said = trim(reply.body);
  const bool explains = !said.empty() && !starts_with(said, "<");
  if ((reply.status == 400 || reply.status == 404) && explains && !is_from_metadata_server(reply)) {
    return recoded(metadata_refusal(reply), errc::unauthenticated);
  }
  return check_metadata_reply(reply);
}

/// GKE's server, which leaves its header out, may refuse a key that it does not have.
inline result<void> check_universe_reply(const net::response& reply) {
  if (reply.status == 403 && !is_from_metadata_server(reply)) {
    return recoded(metadata_refusal(reply), errc::not_found);
  }
  return check_optional_metadata_reply(reply);
}

/// The call that puts the server's reply for a token into `reply`.
inline net::call metadata_token_call(const std::string& scope, std::string& reply,
                                     const context& ctx) {
  net::call wanted =
      metadata_call("instance/service-accounts/default/token?scopes=" + net::percent_encode(scope),
                    ctx, [&reply](result<std::string> got) -> result<void> {
                      if (!got && got.error().code() == errc::not_found) {
                        return fail(errc::unauthenticated, "this VM has no service account (",
                                    got.error().message(), ")")
                            .with_hint(
                                "stop it and run `gcloud compute instances set-service-account VM "
                                "--scopes=cloud-platform`");
                      }
                      if (!got) return got.error();
                      reply = std::move(*got);
                      return {};
                    });
  if (expects_metadata_server(ctx)) wanted.check = check_expected_token_reply;
  return wanted;
}

/// The call that replaces `universe`, if the server names one.
inline net::call metadata_universe_call(std::string& universe, const context& ctx) {
  net::call wanted = metadata_call("universe/universe-domain", ctx,
                                   [&universe](result<std::string> got) -> result<void> {
                                     if (!got && got.error().code() != errc::not_found)
                                       return got.error();
                                     if (got && !got->empty()) universe = trim(*got);
                                     return {};
                                   });
  wanted.check = check_universe_reply;
  return wanted;
}

}  // namespace detail

namespace google {

/// The token source for the service account of the VM that this runs on.
struct metadata_tokens {
  /// A token from the metadata server; `errc::absent` off GCE.
  result<access_token> fetch(const token_request& wanted, const context& ctx) const {
    std::string reply;
    std::string universe = "googleapis.com";
    detail::http_batch calls{wanted.transport, ctx, wanted.retry};
    calls.add(detail::metadata_token_call(wanted.scope, reply, ctx));
    calls.add(detail::metadata_universe_call(universe, ctx));
    if (auto ran = calls.run(); !ran) return ran.error();

    auto token = detail::parse_token_reply(reply);
    if (!token) return token.error().within("the metadata server");
    token->origin = "the metadata server";
    token->universe_domain = std::move(universe);
    return token;
  }
};

}  // namespace google
}  // namespace roster
