#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <roster/format/detail/json_value.hpp>

// What the job controllers write on their pods.
namespace roster::detail {

namespace pod_label {
inline constexpr std::string_view completion = "batch.kubernetes.io/job-completion-index";
inline constexpr std::string_view job = "batch.kubernetes.io/job-name";
inline constexpr std::string_view job_set = "jobset.sigs.k8s.io/jobset-name";
inline constexpr std::string_view job_set_part = "jobset.sigs.k8s.io/replicatedjob-name";
inline constexpr std::string_view job_set_attempt = "jobset.sigs.k8s.io/restart-attempt";
inline constexpr std::string_view job_set_replica = "jobset.sigs.k8s.io/job-index";
inline constexpr std::string_view job_set_job = "jobset.sigs.k8s.io/job-global-index";
inline constexpr std::string_view lws = "leaderworkerset.sigs.k8s.io/name";
inline constexpr std::string_view lws_group = "leaderworkerset.sigs.k8s.io/group-index";
inline constexpr std::string_view lws_worker = "leaderworkerset.sigs.k8s.io/worker-index";
inline constexpr std::string_view volcano_index = "volcano.sh/task-index";
}  // namespace pod_label

enum class pod_controller { other, job_set, leader_worker_set, volcano, kubeflow };

/// One of the Jobs of a JobSet. A count is 0 if it is not stated.
struct job_set_job {
  std::string name;
  std::int32_t replica = 0;     // Its number among the Jobs of its replicated job.
  std::int32_t replicas = 0;    // How many of those there are.
  std::int32_t part_order = 0;  // Rises with the replicated job's place in the JobSet.
  std::int32_t all_jobs = 0;    // How many the whole JobSet has.
  std::int32_t attempt = 0;     // How often the JobSet had restarted when it made this Job.
};

/// Where its controller has put a pod.
struct pod_place {
  pod_controller controller = pod_controller::other;
  std::string owner{};  // The name of the JobSet, the LeaderWorkerSet or the job.
  std::string part{};   // The replicated job, the group, the task or the replica type.
  std::optional<std::int32_t> index{};  // It starts again in each part, and in each Job.
  std::optional<std::int32_t> size{};   // The pods in its group or Job, if that is known.
  job_set_job job{};
};

/// A pod's labels, and behind them its annotations, where older controllers put the same keys.
class pod_marks {
 public:
  explicit pod_marks(const json_object& metadata)
      : labels_{json_child(metadata, "labels")},
        annotations_{json_child(metadata, "annotations")} {}

  std::string text(std::string_view key) const {
    return std::string{json_text(labels_.contains(key) ? labels_ : annotations_, key)};
  }

  std::optional<std::int32_t> number(std::string_view key) const { return parse_index(text(key)); }

 private:
  const json_object& labels_;
  const json_object& annotations_;
};

/// The index that a StatefulSet or an Indexed Job gives.
inline std::optional<std::int32_t> built_in_index(const pod_marks& marks) {
  if (const auto index = marks.number("apps.kubernetes.io/pod-index")) return index;
  if (const auto index = marks.number(pod_label::completion)) return index;
  // Before Kubernetes 1.28, a StatefulSet's index was only in a name.
  const std::string name = marks.text("statefulset.kubernetes.io/pod-name");
  return parse_index(name.substr(name.rfind('-') + 1));
}

inline job_set_job read_job_set_job(const pod_marks& marks) {
  const auto overall = marks.number(pod_label::job_set_job);
  job_set_job job{marks.text(pod_label::job)};
  job.replica = marks.number(pod_label::job_set_replica).value_or(overall.value_or(0));
  job.replicas = marks.number("jobset.sigs.k8s.io/replicatedjob-replicas").value_or(0);
  job.part_order = overall ? *overall - job.replica : 0;
  job.all_jobs = marks.number("jobset.sigs.k8s.io/global-replicas").value_or(0);
  job.attempt = marks.number(pod_label::job_set_attempt).value_or(0);
  return job;
}

inline pod_place read_pod_place(const pod_marks& marks) {
  // A leader's StatefulSet index is the number of its group.
  if (const auto index = marks.number(pod_label::lws_worker)) {
    return {pod_controller::leader_worker_set, marks.text(pod_label::lws),
            marks.text(pod_label::lws_group), index,
            marks.number("leaderworkerset.sigs.k8s.io/size")};
  }
  const auto built_in = built_in_index(marks);
  if (built_in && !marks.text(pod_label::job_set).empty()) {
    return {pod_controller::job_set,
            marks.text(pod_label::job_set),
            marks.text(pod_label::job_set_part),
            built_in,
            {},
            read_job_set_job(marks)};
  }
  if (built_in) return {pod_controller::other, {}, {}, built_in};

  // The MPI operator gives a role and no type, and its launcher may have no index.
  std::string type = to_lower(marks.text("training.kubeflow.org/replica-type"));
  if (type.empty()) type = marks.text("training.kubeflow.org/job-role");
  const auto replica = marks.number("training.kubeflow.org/replica-index");
  if (replica || type == "launcher") {
    // A launcher with an index runs as a worker, and the workers' indices leave room for it.
    if (replica && type == "launcher") type = "worker";
    return {pod_controller::kubeflow, marks.text("training.kubeflow.org/job-name"), type, replica};
  }
  if (const auto index = marks.number(pod_label::volcano_index)) {
    return {pod_controller::volcano, marks.text("volcano.sh/job-name"),
            marks.text("volcano.sh/task-spec"), index};
  }
  return {};
}

}  // namespace roster::detail
