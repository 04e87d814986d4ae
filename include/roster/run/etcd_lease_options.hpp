#pragma once

#include <string>

#include <roster/net/retry_policy.hpp>
#include <roster/run/detail/lease/etcd_url.hpp>

namespace roster {

/// Which etcd lease to hold. Trust and credentials come from etcdctl's variables: `ETCDCTL_CACERT`,
/// `ETCDCTL_CERT`, `ETCDCTL_KEY`, `ETCDCTL_USER` and `ETCDCTL_PASSWORD`.
struct etcd_lease_options {
  /// `http[s]://HOST:PORT[/KEY]`. Several members of one cluster may come before the key, as in
  /// `http://oak:2379,http://fir:2379/KEY`. The key is taken as written, without percent-decoding.
  std::string url{};
  /// If the URL has no key, it is `roster/` and this; or `roster/default` if this is empty.
  std::string run_id{};
  /// How requests are repeated.
  net::retry_policy retry{};
};

namespace detail {

/// Fails if the URL is malformed, as `acquire` would. It reads and sends nothing.
inline result<void> check_lease_options(const etcd_lease_options& options) {
  if (auto parts = parse_etcd_url(options.url); !parts) return parts.error();
  return {};
}

}  // namespace detail

}  // namespace roster
