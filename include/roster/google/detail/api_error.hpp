#pragma once

#include <string>
#include <string_view>

#include <roster/format/detail/json_value.hpp>
#include <roster/google/token.hpp>
#include <roster/net/detail/status.hpp>

namespace roster::detail {

/// The parts of a Google API's error body. A front end's HTML page has none.
struct api_error {
  explicit api_error(const net::response& reply) : status{reply.status} {
    const json_object body = parse_json_object(reply.body).value_or({});
    const json_object& fields = json_child(body, "error");
    from_api = !fields.empty();
    message = json_text(fields, "message");
    reason = json_text(json_first(fields, "errors"), "reason");
    for (const auto& each : json_list(fields, "details")) {
      const json_object& info = json_child(each);
      if (!ends_with(json_text(info, "@type"), "ErrorInfo")) continue;
      info_reason = json_text(info, "reason");
      quota_metric = json_text(json_child(info, "metadata"), "quota_metric");
    }
  }

  // Compute signals a rate limit with 403, not 429.
  bool rate_limited() const {
    return status == 429 || reason == "rateLimitExceeded" || reason == "userRateLimitExceeded" ||
           info_reason == "RATE_LIMIT_EXCEEDED";
  }

  errc code() const {
    if (rate_limited()) return errc::rate_limited;
    // Callers take a 404 to mean that a VM is gone, which only the API can say.
    if (status == 404 && !from_api) return errc::bad_reply;
    return reason == "resourceNotReady" ? errc::not_ready : code_of_status(status);
  }

  int status;
  bool from_api = false;
  std::string message;
  std::string reason;
  std::string info_reason;
  std::string quota_metric;
};

/// What a call needs, so that a refusal can say how to grant it.
struct api_access {
  std::string project;
  std::string permission;
  std::string role;
};

/// A 403, with its reason and what to do about it if it is of a kind that roster knows.
inline error explain_refusal(std::string_view said, const api_error& refusal,
                             const api_access& needed, std::string_view service,
                             std::string_view scope, const google::access_token& token) {
  constexpr errc denied = errc::permission_denied;
  if (refusal.reason == "insufficientPermissions" ||
      refusal.info_reason == "ACCESS_TOKEN_SCOPE_INSUFFICIENT") {
    return fail(denied, said, " (the token from ", token.origin, " lacks the scope ", scope,
                ", as a VM's default scopes do)")
        .with_hint(
            "stop the VM and run `gcloud compute instances set-service-account VM "
            "--scopes=cloud-platform`, or put that scope in the group's instance template");
  }
  if (refusal.reason == "accessNotConfigured" || refusal.info_reason == "SERVICE_DISABLED") {
    return fail(denied, said)
        .with_hint("enable the API with `gcloud services enable ", service, ".googleapis.com`");
  }
  if (refusal.info_reason == "USER_PROJECT_DENIED") {
    return fail(denied, said, " (the quota project ", token.quota_project,
                " needs the permission serviceusage.services.use)")
        .with_hint(
            "grant roles/serviceusage.serviceUsageConsumer there, or unset the quota project");
  }
  // A proxy, a daily limit or a service perimeter refuses in the same way, and no role helps there.
  if (!refusal.from_api || (!refusal.reason.empty() && refusal.reason != "forbidden"))
    return fail(denied, said);
  return fail(denied, said, " (the credentials from ", token.origin, " need the permission ",
              needed.permission, ")")
      .with_hint(
          "grant it with `gcloud projects add-iam-policy-binding ", needed.project,
          " --member=", token.account.empty() ? "MEMBER" : "serviceAccount:" + token.account,
          " --role=", needed.role, "`",
          token.account.empty() ? ", where MEMBER is serviceAccount:EMAIL or user:EMAIL" : "");
}

}  // namespace roster::detail
