#pragma once

#include <string>

#include <roster/google/detail/gcloud_config.hpp>
#include <roster/google/detail/metadata.hpp>
#include <roster/google/token.hpp>

namespace roster::detail {

/// The project that calls with `token` are charged to; empty for none. `given` is the program's.
inline result<std::string> choose_quota_project(const std::string& given,
                                                const google::access_token& token,
                                                const context& ctx) {
  const std::string named =
      given.empty()
          ? first_variable(ctx, {"GOOGLE_CLOUD_QUOTA_PROJECT", "CLOUDSDK_BILLING_QUOTA_PROJECT"})
          : given;
  if (named.empty()) return token.quota_project;
  // These are gcloud's words. No project can have such a name, since ids have no capitals.
  if (named == "LEGACY") return "";
  if (named != "CURRENT_PROJECT" && named != "CURRENT_PROJECT_WITH_FALLBACK") return named;
  if (!token.of_user) return "";
  std::string current = first_variable(ctx, {"CLOUDSDK_CORE_PROJECT"});
  if (!current.empty()) return current;
  return gcloud_property("core", "project", ctx);
}

}  // namespace roster::detail
