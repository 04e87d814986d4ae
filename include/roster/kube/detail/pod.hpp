#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <roster/kube/detail/pod_place.hpp>
#include <roster/kube/kubernetes_options.hpp>

namespace roster::detail {

/// The parts of a pod that roster uses.
struct kube_pod {
  std::string name;
  std::string hostname;
  std::string subdomain;
  std::string ip;
  std::string job;  // The value of the job label.
  pod_place place;
  std::optional<std::int32_t> index;  // In its job, once the pods are laid out.
  std::string state;                  // As `kubectl get pods` would put it.
  bool ready = false;
  bool host_network = false;
  bool gone = false;      // Finished, or being deleted.
  bool replaced = false;  // Gone, and its controller makes another.

  /// Stops the pod from being a member, and frees its index.
  void retire(std::string_view why) {
    gone = replaced = true;
    state = why;
  }
};

inline bool is_member(const kube_pod& pod, const kubernetes_options& options) {
  return !pod.gone && !pod.ip.empty() && (pod.ready || !options.ready_only);
}

/// Some of the pods of a listing, in order of name.
using pod_list = std::vector<kube_pod*>;

/// Those that are neither finished nor being deleted.
inline pod_list live_pods(const pod_list& pods) {
  pod_list live;
  for (kube_pod* pod : pods) {
    if (!pod->gone) live.push_back(pod);
  }
  return live;
}

inline const json_object& pod_condition(const json_object& status, std::string_view type) {
  for (const auto& each : json_list(status, "conditions")) {
    if (json_text(json_child(each), "type") == type) return json_child(each);
  }
  static const json_object none;
  return none;
}

/// The reason to give if a pod that is not gone turns out not to be a member.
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

inline kube_pod read_pod(const json_object& object, const kubernetes_options& options) {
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
  pod.job = json_text(json_child(metadata, "labels"), options.job_label);
  if (options.index_label.empty()) {
    pod.place = read_pod_place(pod_marks{metadata});
  } else {
    pod.place.index = pod_marks{metadata}.number(options.index_label);
  }
  pod.ready = json_text(pod_condition(status, "Ready"), "status") == "True";
  pod.host_network = json_flag(spec, "hostNetwork");
  pod.gone = deleting || phase == "Succeeded" || phase == "Failed";
  pod.replaced = (deleting || phase == "Failed") && !json_list(metadata, "ownerReferences").empty();
  pod.state = deleting ? "Terminating" : pod.gone ? phase : pod_hindrance(status);
  return pod;
}

}  // namespace roster::detail
