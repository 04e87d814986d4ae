#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <roster/kube/detail/pod_place.hpp>

// Decides from a selector whether the pods that are not listed are yet to come, or were left out on
// purpose.
//
// A controller's key settles that. A key that roster does not know may mean either. Then ranks
// count only what is listed, and if the labels promise more pods than that, there is a warning and
// a wait for all members continues.
namespace roster::detail {

/// What a controller's label tells apart, from the widest to the narrowest.
enum class pod_level {
  sized_owner,  // A JobSet or a LeaderWorkerSet, whose pods tell its size.
  owner,
  part,  // A replicated job or a group.
  job,   // One of the Jobs of a replicated job.
  pod,
};

inline std::optional<pod_level> level_of_key(std::string_view key) {
  static constexpr std::pair<std::string_view, pod_level> known[] = {
      {pod_label::job_set, pod_level::sized_owner},
      {"jobset.sigs.k8s.io/jobset-uid", pod_level::sized_owner},
      {pod_label::lws, pod_level::sized_owner},
      {pod_label::job_set_attempt, pod_level::owner},
      {"training.kubeflow.org/job-name", pod_level::owner},
      {"volcano.sh/job-name", pod_level::owner},
      {pod_label::job_set_part, pod_level::part},
      {"jobset.sigs.k8s.io/group-name", pod_level::part},
      {pod_label::lws_group, pod_level::part},
      {"leaderworkerset.sigs.k8s.io/group-key", pod_level::part},
      {pod_label::job_set_replica, pod_level::job},
      {pod_label::job_set_job, pod_level::job},
      {"jobset.sigs.k8s.io/job-key", pod_level::job},
      {"jobset.sigs.k8s.io/job-group-index", pod_level::job},
      {pod_label::job, pod_level::job},
      {"batch.kubernetes.io/controller-uid", pod_level::job},
      {"job-name", pod_level::job},
      {"controller-uid", pod_level::job},
      {pod_label::completion, pod_level::pod},
      {pod_label::lws_worker, pod_level::pod},
      {"leaderworkerset.sigs.k8s.io/subgroup-index", pod_level::pod},
      {"leaderworkerset.sigs.k8s.io/subgroup-key", pod_level::pod},
      {pod_label::volcano_index, pod_level::pod},
      {"volcano.sh/partition-id", pod_level::pod},
  };
  for (const auto& [name, level] : known) {
    if (name == key) return level;
  }
  return std::nullopt;
}

/// How some pods were chosen.
class pod_choice {
 public:
  /// By `selector`, and for the pods of one job also by `job_label`. The API server has accepted
  /// the selector, so its syntax is not checked.
  explicit pod_choice(std::string_view selector, std::string_view job_label = {}) {
    while (!selector.empty()) {
      const std::string_view term = take_field(selector, ",");
      if (contains(term, "(") && !contains(term, ")")) take_field(selector, ")");
      add(term);
    }
    add(job_label);
  }

  /// Whether a controller's key chooses at this level.
  bool chooses(pod_level level) const { return levels_.count(level) != 0; }

  bool has_unknown_key() const { return has_unknown_key_; }

  /// Whether it chooses at this level, or may.
  bool may_choose(pod_level level) const { return chooses(level) || has_unknown_key_; }

  /// Whether a term asks for this role and no other, as `role=ps` does.
  bool names(std::string_view role) const { return roles_.count(std::string{role}) != 0; }

 private:
  void add(std::string_view term) {
    const bool equality = contains(term, "=") && !contains(term, "!");
    const std::string_view key = take_word(term, " \t\r\n!=<>(");
    if (key.empty()) return;
    if (const auto level = level_of_key(key)) {
      levels_.insert(*level);
      return;
    }
    has_unknown_key_ = true;
    if (equality) roles_.insert(to_lower(take_word(term, " \t\r\n=")));
  }

  std::set<pod_level> levels_;
  std::set<std::string> roles_;
  bool has_unknown_key_ = false;
};

}  // namespace roster::detail
