#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>

#include <roster/aws/detail/auth/key_fields.hpp>
#include <roster/aws/detail/endpoint.hpp>
#include <roster/aws/detail/imds.hpp>

// The servers beside a machine that hand out its role's key: a container's, and an instance's.
namespace roster::detail {

/// The URL of the endpoint of ECS or of EKS Pod Identity; empty outside both.
inline result<std::string> container_url(const context& ctx) {
  constexpr const char* relative = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
  constexpr const char* full = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
  const std::string path = first_variable(ctx, {relative});
  const std::string url =
      path.empty() ? first_variable(ctx, {full}) : "http://169.254.170.2" + path;
  if (url.empty()) return url;
  const char* variable = path.empty() ? full : relative;
  const auto parts = net::parse_url(url);
  if (!parts) return parts.error().within(variable);
  const std::string host = to_lower(parts->server.host);
  if (parts->secure || is_loopback(host) || host == "169.254.170.2" || host == "169.254.170.23" ||
      host == "fd00:ec2::23") {
    return url;
  }
  return invalid(variable, ": plain HTTP may go only to this machine, or to the agent of ECS or ",
                 "EKS, and not to ", host);
}

inline result<aws::credentials> container_credentials(const std::string& url,
                                                      const aws::credentials_request& wanted,
                                                      const aws_profile& profile,
                                                      const context& ctx) {
  std::string token = first_variable(ctx, {"AWS_CONTAINER_AUTHORIZATION_TOKEN"});
  if (const auto file = ctx.env("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE")) {
    const auto text = os::read_file(*file, ctx);
    if (!text) return text.error().within("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    token = trim(*text);
  }
  net::call made{"asking the container's endpoint for credentials", {"GET", url}};
  if (!token.empty()) made.request.headers.push_back({"Authorization", token});
  made.request.tls = aws_tls(wanted.options, profile, ctx);
  made.request.connect_timeout = std::chrono::seconds{2};
  made.attempt_timeout = std::chrono::seconds{10};
  made.check = [&token](const net::response& reply) -> result<void> {
    if (reply.ok()) return {};
    const errc code = code_of_status(reply.status);
    const bool passing = code == errc::unavailable || code == errc::rate_limited;
    return fail(passing ? code : errc::unauthenticated,
                describe_status(reply.status, redact(std::string{trim(reply.body)}, token)));
  };
  const auto reply = net::fetch(wanted.transport, std::move(made), ctx, wanted.options.retry);
  if (!reply) return reply.error();
  return key_fields::of(parse_json_object(reply->body).value_or({}), "Token")
      .checked("the container's role");
}

/// `errc::absent` off EC2, and on an instance without a role.
inline result<aws::credentials> instance_credentials(imds_session imds) {
  constexpr std::string_view folder = "meta-data/iam/security-credentials/";
  const auto listed = imds.read(folder);
  if (!listed && listed.error().code() != errc::not_found) return listed.error();
  const std::string roles = listed.value_or({});
  std::string_view rest = roles;
  const std::string_view role = take_word(rest);
  if (role.empty()) return fail(errc::absent, "this instance has no role");
  if (!made_of(role, "+=,.@_-")) {
    return fail(errc::bad_reply, "the instance metadata service gave a malformed role name");
  }
  const auto text = imds.read(cat(folder, role));
  if (!text) return text.error();
  const json_object fields = parse_json_object(*text).value_or({});
  const std::string origin = cat("this instance's role ", role);
  if (const auto code = json_text(fields, "Code"); !code.empty() && code != "Success") {
    return fail(errc::unauthenticated, origin, ": ",
                printable(cat(code, ": ", json_text(fields, "Message"))));
  }
  return key_fields::of(fields, "Token").checked(origin);
}

}  // namespace roster::detail
