#pragma once

#include <cstdint>
#include <string>

#include <roster/address.hpp>
#include <roster/kube/client_options.hpp>
#include <roster/member_order.hpp>

namespace roster {

/// How a pod is addressed.
enum class pod_address {
  ip,   ///< By its IP address.
  dns,  ///< As `HOSTNAME.SUBDOMAIN.NAMESPACE.svc`, which outlasts the pod.
};

/// Which pods to resolve, and how.
struct kubernetes_options {
  /// A label selector, such as `app=train`.
  std::string selector{};
  /// The job of every pod, unless `job_label` is given. While it is `worker`, a Kubeflow or Volcano
  /// job with a `chief`, `ps` or `evaluator` has a job for each of its roles.
  std::string job = "worker";
  /// The label whose value is each pod's job.
  std::string job_label{};
  /// The members' ports.
  default_ports ports{};
  /// By IP address or by name.
  pod_address address = pod_address::ip;
  /// Such as `cluster.local`, to follow `.svc` in names.
  std::string cluster_domain{};
  /// Whether a member must also be Ready.
  bool ready_only = false;
  /// How pods without an index of their own get one.
  member_order order = member_order::name;
  /// The cluster, the namespace and retries.
  kube::client_options client{};
  /// The label or annotation whose value is each pod's index, in place of its controller's.
  std::string index_label{};
  /// The index of the first pod, such as a StatefulSet's `ordinals.start`. That pod becomes task 0.
  /// With a `job_label`, a job that has a lower index is left as it is.
  std::int32_t first_index = 0;
};

}  // namespace roster
