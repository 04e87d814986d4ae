#pragma once

#include <string>

#include <roster/net/retry_policy.hpp>

namespace roster::google {

/// How Google's APIs are reached. An empty field falls back on the variable named.
struct client_options {
  /// A bearer token to use in place of the token source.
  std::string access_token{};
  /// The API's base URL; `CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE` or `_TPU`.
  std::string endpoint{};
  /// The project to charge quota to; `GOOGLE_CLOUD_QUOTA_PROJECT`, then the credential's.
  std::string quota_project{};
  /// Certificate authorities to trust instead of the system's;
  /// `CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE`.
  std::string ca_file{};
  /// How requests are paced and retried.
  net::retry_policy retry{};
};

}  // namespace roster::google
