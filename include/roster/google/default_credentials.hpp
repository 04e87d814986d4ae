#pragma once

#include <unistd.h>

#include <string>
#include <string_view>
#include <utility>

#include <roster/google/detail/auth/credential.hpp>
#include <roster/google/detail/gcloud_config.hpp>
#include <roster/google/metadata_tokens.hpp>

namespace roster {
namespace detail {

/// Refuses a value that looks like a secret rather than a path, before an error message can repeat
/// it.
inline result<void> check_secret_path(std::string_view variable, const std::string& value) {
  const bool plausible = value.size() <= 200 && !contains(value, "{") &&
                         (contains(value, "/") || ends_with(value, ".json"));
  if (plausible || ::access(value.c_str(), F_OK) == 0) return {};
  return invalid(variable, " names no file")
      .with_hint("it must hold a path, not the file's content");
}

}  // namespace detail

namespace google {

/// The token source for one credentials file: a service-account key, a `gcloud auth
/// application-default login` file, an impersonation, or an external account.
struct credentials_file {
  std::string path;  ///< It is read again for each token.

  /// A token for the file's credential; `errc::absent` only if the file itself is missing.
  result<access_token> fetch(const token_request& wanted, const context& ctx) const {
    const auto text = detail::read_secret_file(path, ctx);
    if (!text) return text.error();
    const auto fields = detail::parse_json_object(*text);
    if (!fields) return fields.error().within(path);
    auto token = detail::credential{*fields, wanted, ctx}.token();
    if (!token && token.error().code() == errc::absent) {
      return detail::recoded(token.error(), errc::unauthenticated).within(path);
    }
    if (!token) return token.error().within(path);
    token->origin = detail::cat(path, " (", detail::json_text(*fields, "type"), ")");
    return token;
  }
};

/// The token source that looks where gcloud and Google's libraries do, in this order:
/// `CLOUDSDK_AUTH_ACCESS_TOKEN`, `CLOUDSDK_AUTH_ACCESS_TOKEN_FILE`,
/// `GOOGLE_APPLICATION_CREDENTIALS`, gcloud's application default file, the metadata server.
class default_credentials {
 public:
  /// A token from the first place that has credentials. Broken credentials are an error, and are
  /// not skipped.
  result<access_token> fetch(const token_request& wanted, const context& ctx) const {
    if (const auto value = ctx.env("CLOUDSDK_AUTH_ACCESS_TOKEN")) {
      return given(*value, "CLOUDSDK_AUTH_ACCESS_TOKEN");
    }
    if (const auto path = ctx.env("CLOUDSDK_AUTH_ACCESS_TOKEN_FILE")) {
      if (auto sound = detail::check_secret_path("CLOUDSDK_AUTH_ACCESS_TOKEN_FILE", *path);
          !sound) {
        return sound.error();
      }
      const auto value = detail::read_secret_file(*path, ctx);
      if (!value) return value.error().within("CLOUDSDK_AUTH_ACCESS_TOKEN_FILE");
      return given(*value, *path);
    }
    if (const auto path = ctx.env("GOOGLE_APPLICATION_CREDENTIALS")) {
      if (auto sound = detail::check_secret_path("GOOGLE_APPLICATION_CREDENTIALS", *path); !sound) {
        return sound.error();
      }
      auto token = credentials_file{*path}.fetch(wanted, ctx);
      if (!token) return token.error().within("GOOGLE_APPLICATION_CREDENTIALS");
      return token;
    }
    if (const std::string folder = detail::gcloud_folder(ctx); !folder.empty()) {
      auto token =
          credentials_file{folder + "/application_default_credentials.json"}.fetch(wanted, ctx);
      if (token || token.error().code() != errc::absent) return token;
    }
    auto token = metadata_tokens{}.fetch(wanted, ctx);
    if (token || token.error().code() != errc::absent) return token;
    return detail::fail(errc::unauthenticated, "no Google credentials: ", token.error().message())
        .with_hint(
            "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS or "
            "CLOUDSDK_AUTH_ACCESS_TOKEN");
  }

 private:
  static access_token given(const std::string& value, std::string origin) {
    return {std::string{detail::trim(value)}, clock::time_point::max(), std::move(origin)};
  }
};

}  // namespace google
}  // namespace roster
