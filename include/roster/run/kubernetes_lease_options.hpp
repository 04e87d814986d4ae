#pragma once

#include <string>
#include <string_view>

#include <roster/detail/text.hpp>
#include <roster/kube/client_options.hpp>

namespace roster {

/// Which Kubernetes Lease to hold.
struct kubernetes_lease_options {
  /// `NAME` or `NAMESPACE/NAME`. A namespace here overrides that of `client`.
  std::string name{};
  /// The cluster, and the credentials for it.
  kube::client_options client{};
};

namespace detail {

/// Whether `text` is a label of RFC 1123, of any length.
inline bool is_kube_label(std::string_view text) {
  return !text.empty() && made_of(text, "-") && to_lower(text) == text && text.front() != '-' &&
         text.back() != '-';
}

inline bool is_kube_name(std::string_view text) {
  if (text.empty() || text.size() > 253 || text.back() == '.') return false;
  while (!text.empty()) {
    if (!is_kube_label(take_field(text, "."))) return false;
  }
  return true;
}

/// Fails if the name is malformed, as `acquire` would. It reads and sends nothing.
inline result<void> check_lease_options(const kubernetes_lease_options& options) {
  std::string_view name = options.name;
  if (contains(name, "/")) {
    const std::string_view space = take_field(name, "/");
    if (space.size() > 63 || !is_kube_label(space)) {
      return invalid(
          "a Lease's namespace must be up to 63 lower-case letters, digits and inner hyphens");
    }
  }
  if (is_kube_name(name)) return {};
  return invalid(
      "a Lease's name must be up to 253 lower-case letters, digits, and inner hyphens and dots");
}

}  // namespace detail

}  // namespace roster
