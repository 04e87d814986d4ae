#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <roster/format/detail/json_value.hpp>

namespace roster::detail {

/// What matters of a pod.
struct kube_pod {
  std::string name;
  std::string hostname;
  std::string subdomain;
  std::string ip;
  std::string job;                    // The value of the job label.
  std::optional<std::int32_t> index;  // From its controller.
  std::string state;                  // As `kubectl get pods` would put it.
  bool ready = false;
  bool host_network = false;
  bool gone = false;      // Finished, or being deleted.
  bool replaced = false;  // Gone, and its controller makes another.
};

inline std::optional<std::int32_t> pod_index(const json_object& metadata) {
  const json_object& labels = json_child(metadata, "labels");
  // Before Kubernetes 1.28, a Job's index was only an annotation, and a StatefulSet's a name.
  const std::string_view stable_name = json_text(labels, "statefulset.kubernetes.io/pod-name");
  constexpr std::string_view completion = "batch.kubernetes.io/job-completion-index";
  for (const std::string_view text :
       {json_text(labels, "apps.kubernetes.io/pod-index"), json_text(labels, completion),
        json_text(json_child(metadata, "annotations"), completion),
        stable_name.substr(stable_name.rfind('-') + 1),
        json_text(labels, "training.kubeflow.org/replica-index")}) {
    if (const auto index = parse_index(text)) return index;
  }
  return std::nullopt;
}

inline const json_object& pod_condition(const json_object& status, std::string_view type) {
  for (const auto& each : json_list(status, "conditions")) {
    if (json_text(json_child(each), "type") == type) return json_child(each);
  }
  static const json_object none;
  return none;
}

/// Why a pod that is not gone is no member, should it be none.
inline std::string_view pod_hindrance(const json_object& status) {
  const auto unscheduled = json_text(pod_condition(status, "PodScheduled"), "reason");
  if (!unscheduled.empty()) return unscheduled;
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const auto& each : json_list(status, list)) {
      const json_object& waiting = json_child(json_child(json_child(each), "state"), "waiting");
      if (const auto reason = json_text(waiting, "reason"); !reason.empty()) return reason;
    }
  }
  return json_text(status, "phase") == "Running" ? "NotReady" : "Pending";
}

inline kube_pod read_pod(const json_object& object, std::string_view job_label) {
  const json_object& metadata = json_child(object, "metadata");
  const json_object& spec = json_child(object, "spec");
  const json_object& status = json_child(object, "status");
  const std::string_view phase = json_text(status, "phase");
  const bool deleting = !json_text(metadata, "deletionTimestamp").empty();
  kube_pod pod;
  pod.name = json_text(metadata, "name");
  pod.hostname = json_text(spec, "hostname");
  pod.subdomain = json_text(spec, "subdomain");
  pod.ip = json_text(status, "podIP");
  pod.job = json_text(json_child(metadata, "labels"), job_label);
  pod.index = pod_index(metadata);
  pod.ready = json_text(pod_condition(status, "Ready"), "status") == "True";
  pod.host_network = json_flag(spec, "hostNetwork");
  pod.gone = deleting || phase == "Succeeded" || phase == "Failed";
  pod.replaced = (deleting || phase == "Failed") && !json_list(metadata, "ownerReferences").empty();
  pod.state = deleting ? "Terminating" : pod.gone ? phase : pod_hindrance(status);
  return pod;
}

}  // namespace roster::detail
