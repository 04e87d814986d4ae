#pragma once

#include <ctime>
#include <string>
#include <string_view>
#include <utility>

#include <roster/aws/detail/auth/key_fields.hpp>
#include <roster/aws/detail/query.hpp>
#include <roster/net/batch.hpp>

namespace roster::detail {

/// A token that STS trades for a role's key, as an EKS service account has.
struct web_identity {
  std::string token_file;
  std::string role;
  std::string session_name;
};

inline result<aws::credentials> web_identity_credentials(const web_identity& given,
                                                         const aws::credentials_request& wanted,
                                                         const aws_profile& profile,
                                                         const context& ctx) {
  if (given.role.empty()) {
    return fail(errc::unauthenticated, "a token file for a web identity is given, but no role is")
        .with_hint("set AWS_ROLE_ARN");
  }
  // The file is replaced as the token ages, so it is read each time.
  const auto text = os::read_file(given.token_file, ctx);
  if (!text) return text.error().within("the web identity's token");
  const std::string token{trim(*text)};
  auto url = aws_url(sts_service, wanted.region, wanted.options, profile, ctx);
  if (!url) return url.error();

  const std::string session =
      given.session_name.empty() ? cat("roster-", std::time(nullptr)) : given.session_name;
  const aws_query query{
      sts_service,
      "AssumeRoleWithWebIdentity",
      {{"RoleArn", given.role}, {"RoleSessionName", session}, {"WebIdentityToken", token}}};
  const std::string origin = cat("the web identity of ", printable(given.role));
  net::call made{"asking STS for " + origin, query_request(query, std::move(*url))};
  made.request.tls = aws_tls(wanted.options, profile, ctx);
  made.check = [&token](const net::response& reply) -> result<void> {
    if (reply.ok()) return {};
    const error refusal = aws_fault::of(reply).to_error(reply.status, {token});
    if (refusal.code() != errc::permission_denied) return refusal;
    return refusal.with_hint("the role's trust policy must allow sts:AssumeRoleWithWebIdentity");
  };
  const auto reply = net::fetch(wanted.transport, std::move(made), ctx, wanted.options.retry);
  if (!reply) return reply.error();

  key_fields key;
  const auto read =
      read_answer(reply->body, query.action, [&key](std::string_view path, std::string_view value) {
        if (!consume(path, "AssumeRoleWithWebIdentityResult/Credentials/")) return;
        if (path == "AccessKeyId") key.id = trim(value);
        if (path == "SecretAccessKey") key.secret = trim(value);
        if (path == "SessionToken") key.token = trim(value);
        if (path == "Expiration") key.expiration = trim(value);
      });
  if (!read) return read.error().within(origin);
  return key.checked(origin);
}

}  // namespace roster::detail
