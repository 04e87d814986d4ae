#pragma once

#include <algorithm>
#include <chrono>
#include <string>
#include <string_view>
#include <utility>

#include <roster/aws/detail/profile.hpp>
#include <roster/format/detail/json_value.hpp>
#include <roster/net/batch.hpp>
#include <roster/net/detail/status.hpp>
#include <roster/net/url.hpp>

// EC2's instance metadata service, version 2.
namespace roster::detail {

inline bool has_ec2_firmware(const context& ctx) {
  return starts_with(os::read_file("/sys/class/dmi/id/sys_vendor", ctx).value_or({}), "Amazon") ||
         starts_with(to_lower(os::read_file("/sys/hypervisor/uuid", ctx).value_or({})), "ec2");
}

/// Who this instance is.
struct instance_identity {
  std::string id;
  std::string region;
};

/// Where the service is.
struct imds_endpoint {
  static constexpr const char* variable = "AWS_EC2_METADATA_SERVICE_ENDPOINT";

  imds_endpoint(const aws_profile& profile, const context& ctx)
      : disabled{to_lower(first_variable(ctx, {"AWS_EC2_METADATA_DISABLED"})) == "true"},
        base{profile.setting(variable, "ec2_metadata_service_endpoint", ctx)},
        named{!base.empty()} {
    const std::string mode = profile.setting("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
                                             "ec2_metadata_service_endpoint_mode", ctx);
    if (!named)
      base = to_lower(mode) == "ipv6" ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
    if (!ends_with(base, "/")) base += "/";
  }

  /// Whether the service is to be expected here. It uses no network.
  bool expected(const context& ctx) const { return !disabled && (named || has_ec2_firmware(ctx)); }

  bool disabled;
  std::string base;
  bool named;
};

inline net::request imds_token_request(std::string_view base, const char* seconds) {
  return {
      "PUT", cat(base, "latest/api/token"), {{"X-aws-ec2-metadata-token-ttl-seconds", seconds}}};
}

inline net::request imds_value_request(std::string_view base, std::string_view path,
                                       const std::string& token) {
  return {"GET", cat(base, "latest/", path), {{"X-aws-ec2-metadata-token", token}}};
}

inline result<void> check_imds_reply(const net::response& reply) {
  if (reply.ok()) return {};
  // The service throttles only this instance, and not for long.
  const errc code = reply.status == 429 ? errc::unavailable : code_of_status(reply.status);
  return fail(code, describe_status(reply.status, {}));
}

/// A few reads under one session token. Off EC2, the code is `errc::absent`.
class imds_session {
 public:
  imds_session(net::any_transport transport, const aws_profile& profile,
               const net::retry_policy& retry, const context& ctx)
      : transport_{std::move(transport)}, retry_{retry}, ctx_{ctx}, endpoint_{profile, ctx} {}

  bool expected() const { return endpoint_.expected(ctx_); }

  /// The value at a path such as `meta-data/instance-id`; `errc::not_found` if there is none.
  result<std::string> read(std::string_view path) {
    if (token_.empty()) {
      auto token = open();
      if (!token) return token;
      token_ = trim(*token);
    }
    return send(imds_value_request(endpoint_.base, path, token_),
                cat("asking the instance metadata service for ", path));
  }

  result<instance_identity> identity() {
    const auto text = read("dynamic/instance-identity/document");
    if (!text) return text.error();
    const json_object fields = parse_json_object(*text).value_or({});
    instance_identity self{std::string{json_text(fields, "instanceId")},
                           std::string{json_text(fields, "region")}};
    if (!self.id.empty() && made_of(self.id, "-") && !self.region.empty()) return self;
    return fail(errc::bad_reply,
                "the instance metadata service does not give this instance's id and region");
  }

 private:
  result<std::string> open() const {
    if (endpoint_.disabled) {
      return fail(
          errc::absent,
          "AWS_EC2_METADATA_DISABLED is set, so the instance metadata service is not asked");
    }
    if (const auto url = net::parse_url(endpoint_.base); !url) {
      return url.error().within(imds_endpoint::variable);
    }
    auto token = send(imds_token_request(endpoint_.base, "300"),
                      "asking the instance metadata service for a token");
    if (token || !ctx_.may_continue()) return token;
    const error& cause = token.error();
    // The connection is made, but the answer's packets expire on their way into a container.
    if (cause.code() == errc::timeout && (expected() || contains(cause.message(), "waiting for"))) {
      return recoded(cause, errc::unreachable, false)
          .with_hint(
              "in a container, the instance's hop limit must be 2: run `aws ec2 "
              "modify-instance-metadata-options --instance-id ID --http-put-response-hop-limit 2`");
    }
    if (cause.code() == errc::permission_denied) {
      return fail(errc::absent, "the instance metadata service is turned off (", cause.message(),
                  ")");
    }
    if (cause.code() == errc::unavailable || has_ec2_firmware(ctx_)) return cause;
    return fail(errc::absent, "this is not an EC2 instance (", cause.message(), ")");
  }

  result<std::string> send(net::request wanted, std::string purpose) const {
    net::call made{std::move(purpose), std::move(wanted)};
    // Outside EC2 nothing answers, and we need to find that out quickly.
    made.request.connect_timeout = std::chrono::seconds{1};
    if (!has_ec2_firmware(ctx_)) made.connect_attempts = 1;
    made.request.reply_limit = std::size_t{1} << 20U;
    made.max_attempts = 3;
    made.attempt_timeout = std::min<clock::duration>(std::chrono::milliseconds{1500},
                                                     time_left(clock::now(), ctx_.deadline()) / 5);
    made.check = check_imds_reply;
    auto reply = net::fetch(transport_, std::move(made), ctx_, retry_);
    if (!reply) return reply.error();
    return std::move(reply->body);
  }

  net::any_transport transport_;
  net::retry_policy retry_;
  context ctx_;
  imds_endpoint endpoint_;
  std::string token_;
};

}  // namespace roster::detail
