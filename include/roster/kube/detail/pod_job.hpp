#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <roster/kube/detail/pod_indices.hpp>
#include <roster/kube/detail/pod_parts.hpp>

namespace roster::detail {

/// Whether the pods are leaders that were chosen as such, with no worker of any group.
inline bool are_leaders_alone(const pod_list& pods, const selector_keys& keys) {
  const auto leads = [](const kube_pod* pod) { return pod->place.index == 0; };
  if (!std::all_of(pods.begin(), pods.end(), leads)) return false;
  const pod_place& first = pods.front()->place;
  // The workers of a group are made after its leader.
  if (first.size > 1 && keys.has_only({pod_label::lws})) return false;
  const auto elsewhere = [&first](const kube_pod* pod) { return pod->place.part != first.part; };
  return std::any_of(pods.begin(), pods.end(), elsewhere) ||
         (keys.has_any({pod_label::lws_worker}) && !keys.has_any({pod_label::lws_group}));
}

/// The pods that form one job of the cluster.
class pod_job {
 public:
  pod_job(std::string name, pod_list pods) : name_{std::move(name)}, pods_{std::move(pods)} {}

  const std::string& name() const { return name_; }
  const pod_list& pods() const { return pods_; }

  /// Its size when complete, if the controller states it.
  std::optional<std::size_t> size() const { return size_; }

  /// Says that whole Jobs have no pods; or empty.
  const std::string& missing_warning() const { return missing_warning_; }

  /// Says that the indices do not start at 0; or empty.
  const std::string& gap_warning() const { return gap_warning_; }

  /// Gives each pod that is not gone an index to itself.
  result<void> number(const kubernetes_options& options, const selector_keys& keys) {
    const pod_list live = live_pods(pods_);
    for (kube_pod* pod : pods_) pod->index = pod->place.index;
    if (std::none_of(live.begin(), live.end(), [](auto* pod) { return pod->index.has_value(); })) {
      number_in_order(pods_, options.order);
      return {};
    }
    auto sound = follow_controller(live.front()->place, options, keys);
    if (sound) sound = check_own_indices(pods_);
    if (sound) sound = start_indices_at(pods_, options.first_index);
    if (sound) doubt_first_index(options.first_index);
    return sound;
  }

 private:
  result<void> follow_controller(const pod_place& place, const kubernetes_options& options,
                                 const selector_keys& keys) {
    pod_list own;
    for (kube_pod* pod : pods_) {
      const bool same_owner =
          pod->place.owner == place.owner || place.controller == pod_controller::volcano;
      if (pod->place.controller == place.controller && same_owner && pod->place.index) {
        own.push_back(pod);
      } else if (!pod->gone) {
        return {};  // Among strangers, each pod has only its own index.
      }
    }
    if (place.controller == pod_controller::other) return {};
    if (place.controller == pod_controller::leader_worker_set) {
      return follow_group(own, options, keys);
    }
    const auto whole = join_parts(own, keys);
    if (!whole) return whole.error();
    if (whole->sized) expect(whole->places, options);
    if (whole->missing_jobs > 0) {
      missing_warning_ = cat("no pod is listed for ", whole->missing_jobs,
                             " of the Jobs of the JobSet ", quote(place.owner));
    }
    return {};
  }

  result<void> follow_group(const pod_list& pods, const kubernetes_options& options,
                            const selector_keys& keys) {
    if (are_leaders_alone(pods, keys)) {
      for (kube_pod* pod : pods) pod->index = parse_index(pod->place.part);
      return {};
    }
    const pod_list live = live_pods(pods);
    const kube_pod& first = *live.front();
    for (const kube_pod* pod : live) {
      if (pod->place.part == first.place.part) continue;
      return fail(
                 errc::conflict, "the pods ", first.name, " and ", pod->name,
                 " are in different groups of a LeaderWorkerSet, and each group is a job by itself")
          .with_hint(cat("add ", pod_label::lws_group, "=N to the selector"));
    }
    const bool whole_group =
        (options.job_label.empty() || options.job_label == pod_label::lws_group) &&
        !keys.has_any({"leaderworkerset.sigs.k8s.io/subgroup-index",
                       "leaderworkerset.sigs.k8s.io/subgroup-key"});
    if (whole_group && first.place.size) expect(*first.place.size, options);
    return {};
  }

  void expect(std::int64_t places, const kubernetes_options& options) {
    size_ = static_cast<std::size_t>(std::max<std::int64_t>(places - options.first_index, 0));
  }

  void doubt_first_index(std::int32_t first) {
    std::int32_t lowest = INT32_MAX;
    for (const kube_pod* pod : pods_) lowest = std::min(lowest, pod->index.value_or(INT32_MAX));
    if (lowest == 0 || !missing_warning_.empty()) return;
    gap_warning_ = cat("job ", quote(name_), " begins with a gap, as no pod has an index below ",
                       lowest + first,
                       "; if they are numbered from there, give that number as "
                       "kubernetes_options::first_index");
  }

  std::string name_;
  pod_list pods_;
  std::optional<std::size_t> size_;
  std::string missing_warning_;
  std::string gap_warning_;
};

}  // namespace roster::detail
