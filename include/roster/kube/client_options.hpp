#pragma once

#include <string>

#include <roster/net/retry_policy.hpp>

namespace roster::kube {

/// Which cluster to talk to. With the defaults: `KUBECONFIG` if it is set, else the cluster that
/// this pod is in, else `~/.kube/config`.
struct client_options {
  /// If empty: the pod's own, or that of the kubeconfig's context.
  std::string namespace_name{};
  /// A kubeconfig file, which is read through `kubectl`.
  std::string kubeconfig{};
  /// One of the kubeconfig's contexts, in place of its current one.
  std::string context{};
  /// Where a pod finds `token`, `ca.crt` and `namespace`.
  std::string service_account_folder = "/var/run/secrets/kubernetes.io/serviceaccount";
  /// How requests are repeated.
  net::retry_policy retry{};
};

}  // namespace roster::kube
