#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/doctor/report.hpp>

namespace roster::detail {

/// A check's result, before it has its name.
struct check_outcome {
  check_status status = check_status::skipped;
  std::string detail{};
  std::string fix{};
};

inline check_outcome passed(std::string seen) {
  return {check_status::passed, std::move(seen)};
}

inline check_outcome failed(std::string seen, std::string fix) {
  return {check_status::failed, std::move(seen), std::move(fix)};
}

inline check_outcome skipped(std::string why, std::string fix = {}) {
  return {check_status::skipped, std::move(why), std::move(fix)};
}

/// Combines two findings of one check. A skipped finding gives way to the other, and the first
/// failure wins.
inline check_outcome worse_of(check_outcome first, check_outcome second) {
  if (first.status == check_status::skipped) return second;
  if (first.status == check_status::failed || second.status == check_status::skipped) return first;
  if (second.status == check_status::failed || second.detail == first.detail) return second;
  return passed(cat(first.detail, "; ", second.detail));
}

inline std::optional<std::string> if_known(std::string_view fact) {
  if (fact.empty()) return std::nullopt;
  return std::string{fact};
}

/// Such as `12 ms` or `5.0 s`.
inline std::string describe_time(clock::duration time) {
  const auto ms = std::chrono::round<std::chrono::milliseconds>(time).count();
  return ms < 1000 ? cat(ms, " ms") : cat(ms / 1000, ".", ms % 1000 / 100, " s");
}

/// The error's own fix, else `fallback`.
inline std::string hint_or(const error& cause, std::string_view fallback) {
  return cause.hint().empty() ? std::string{fallback} : cause.hint();
}

/// A failed check from a library error.
inline check_outcome failed(const error& cause, std::string_view fallback_fix) {
  const std::string& said = cause.message();
  switch (cause.code()) {
    case errc::unauthenticated:
      return failed(said,
                    "run `gcloud auth application-default login`, set "
                    "GOOGLE_APPLICATION_CREDENTIALS, or give the VM a service account");
    case errc::permission_denied:
      return failed(
          said, hint_or(cause, "enable the API, and grant the permission that the error names"));
    case errc::untrusted:
      return failed(
          said,
          cat("behind a proxy that inspects TLS, give the proxy's certificate authority with ",
              option_name{"google::client_options::ca_file"}));
    case errc::unreachable:
    case errc::unavailable:
    case errc::timeout:
      return failed(said,
                    "check the route, DNS and any proxy; a VM without an external address reaches "
                    "Google's APIs only with Private Google Access or Cloud NAT");
    case errc::rate_limited:
      return failed(said, "try again later, or raise the quota");
    default:
      return failed(said, std::string{fallback_fix});
  }
}

}  // namespace roster::detail
