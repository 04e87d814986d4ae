#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <roster/detail/rank.hpp>
#include <roster/kube/detail/pod_job.hpp>

// From the pods that a selector matches to jobs and indices. Nothing here asks a server.
namespace roster::detail {

inline result<void> check_labels(const pod_list& pods, const kubernetes_options& options) {
  constexpr const char* fix = "add that key to the selector to leave such pods out";
  for (const kube_pod* pod : live_pods(pods)) {
    if (!options.job_label.empty() && pod->job.empty()) {
      return invalid("the pod ", pod->name, " has no label ", quote(options.job_label),
                     " to name its job")
          .with_hint(fix);
    }
    if (!options.index_label.empty() && !pod->place.index) {
      return invalid("the pod ", pod->name, " has no label or annotation ",
                     quote(options.index_label), " with a whole number for its index")
          .with_hint("correct ", option_name{"kubernetes_options::index_label"}, ", or ", fix);
    }
  }
  return {};
}

/// Kubeflow also labels a job's chief or launcher as its master.
inline bool names_role(const pod_choice& choice, const std::string& role) {
  return choice.names(role) || choice.names("master");
}

/// An MPIJob's launcher starts the ranks on the workers, and has no rank itself.
inline void leave_out_launcher(pod_list& pods, const pod_choice& choice) {
  const auto launches = [](const kube_pod* pod) {
    return pod->place.controller == pod_controller::kubeflow && !pod->place.index;
  };
  const auto works = [](const kube_pod* pod) {
    return pod->place.controller == pod_controller::kubeflow && pod->place.index;
  };
  const bool alone = std::none_of(pods.begin(), pods.end(), works);
  if (alone && names_role(choice, "launcher")) return;
  for (kube_pod* pod : pods) {
    if (launches(pod)) pod->retire("the launcher of its job");
  }
  // If the launcher is the only pod, it stays to show why the job is empty.
  if (!alone) pods.erase(std::remove_if(pods.begin(), pods.end(), launches), pods.end());
}

/// Volcano's names hold its indices, so its pods can also be numbered like any without one.
inline void ignore_volcano_if_unfit(const pod_list& pods, const kubernetes_options& options,
                                    const pod_choice& choice) {
  const auto of_volcano = [](const kube_pod* pod) {
    return pod->place.controller == pod_controller::volcano;
  };
  const pod_list live = live_pods(pods);
  if (std::all_of(live.begin(), live.end(), of_volcano) && options.order != member_order::address &&
      !choice.chooses(pod_level::pod)) {
    return;
  }
  for (kube_pod* pod : pods) {
    if (of_volcano(pod)) pod->place = {};
  }
}

/// Whether a role means something to TensorFlow, and was not chosen to be a job by itself.
inline bool have_tensorflow_roles(const pod_list& pods, const pod_choice& choice) {
  bool several = false;
  bool special = false;
  for (const kube_pod* pod : pods) {
    const pod_place& place = pod->place;
    const bool has_role =
        place.controller == pod_controller::kubeflow || place.controller == pod_controller::volcano;
    if (!has_role || place.part.empty()) return false;
    several = several || place.part != pods.front()->place.part;
    special = special || place.part == "chief" || !has_rank(place.part);
  }
  return special && (several || !names_role(choice, pods.front()->place.part));
}

inline std::map<std::string, pod_list> split_into_jobs(pod_list pods,
                                                       const kubernetes_options& options,
                                                       const pod_choice& choice) {
  std::map<std::string, pod_list> jobs;
  if (!options.job_label.empty()) {
    for (kube_pod* pod : pods) {
      if (!pod->job.empty()) jobs[pod->job].push_back(pod);
    }
    return jobs;
  }
  leave_out_launcher(pods, choice);
  if (options.job != "worker" || !have_tensorflow_roles(pods, choice)) return {{options.job, pods}};
  for (kube_pod* pod : pods) jobs[pod->place.part].push_back(pod);
  return jobs;
}

/// The jobs that `pods` form, in which each pod that is not gone has a unique index.
inline result<std::vector<pod_job>> lay_out_pods(const pod_list& pods,
                                                 const kubernetes_options& options) {
  if (auto labelled = check_labels(pods, options); !labelled) return labelled.error();
  const pod_choice choice{options.selector, options.job_label};
  std::vector<pod_job> jobs;
  for (auto& [name, own] : split_into_jobs(pods, options, choice)) {
    ignore_volcano_if_unfit(own, options, choice);
    auto numbered = jobs.emplace_back(name, std::move(own)).number(options, choice);
    if (!numbered) return numbered.error();
  }
  return jobs;
}

/// The groups of a LeaderWorkerSet are copies of one job, so this keeps only the group of the pod
/// `own`. Returns whether any pod was left out.
inline bool keep_own_group(pod_list& pods, const kube_pod& own, const kubernetes_options& options) {
  if (own.place.controller != pod_controller::leader_worker_set || !options.job_label.empty() ||
      are_leaders_alone(pods, pod_choice{options.selector})) {
    return false;
  }
  const auto others = std::remove_if(pods.begin(), pods.end(), [&own](const kube_pod* pod) {
    return pod->place.controller == own.place.controller && pod->place.owner == own.place.owner &&
           pod->place.part != own.place.part;
  });
  const bool any = others != pods.end();
  pods.erase(others, pods.end());
  return any;
}

}  // namespace roster::detail
