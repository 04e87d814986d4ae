#pragma once

#include <string>
#include <utility>

#include <roster/google/detail/auth/token_reply.hpp>
#include <roster/google/metadata.hpp>

namespace roster::google {

/// The token source for the service account of the VM that this runs on.
struct metadata_tokens {
  /// A token from the metadata server; `errc::absent` off GCE.
  result<access_token> fetch(const token_request& wanted, const context& ctx) const {
    std::string reply;
    std::string universe = "googleapis.com";
    net::batch calls{wanted.transport, ctx, wanted.retry};
    calls.add(metadata_call(
        "instance/service-accounts/default/token?scopes=" + net::percent_encode(wanted.scope), ctx,
        [&reply](result<std::string> got) -> result<void> {
          if (!got && got.error().code() == errc::not_found) {
            return error{errc::unauthenticated, "this VM has no service account"}.with_hint(
                "stop it and run `gcloud compute instances set-service-account VM "
                "--scopes=cloud-platform`");
          }
          if (!got) return got.error();
          reply = std::move(*got);
          return {};
        }));
    calls.add(metadata_call("universe/universe-domain", ctx,
                            [&universe](result<std::string> got) -> result<void> {
                              if (!got && got.error().code() != errc::not_found) return got.error();
                              if (got && !got->empty()) universe = detail::trim(*got);
                              return {};
                            }));
    if (auto ran = calls.run(); !ran) return ran.error();

    auto token = detail::parse_token_reply(reply);
    if (!token) return token.error().within("the metadata server");
    token->origin = "the metadata server";
    token->universe_domain = std::move(universe);
    return token;
  }
};

}  // namespace roster::google
