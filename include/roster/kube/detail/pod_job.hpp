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

/// Whether `choice` is known to take only some pods of a LeaderWorkerSet's group.
inline bool chooses_within_group(const pod_choice& choice) {
  return choice.chooses(pod_level::pod) || choice.names("leader");
}

/// Whether the selector seems to have chosen only leaders on purpose, with no worker of any group.
inline bool are_leaders_alone(const pod_list& pods, const pod_choice& choice) {
  const auto leads = [](const kube_pod* pod) { return pod->place.index == 0; };
  if (!std::all_of(pods.begin(), pods.end(), leads)) return false;
  const pod_place& first = pods.front()->place;
  // The workers of a group are made after its leader.
  if (first.size > 1 && !choice.may_choose(pod_level::pod)) return false;
  const auto elsewhere = [&first](const kube_pod* pod) { return pod->place.part != first.part; };
  return std::any_of(pods.begin(), pods.end(), elsewhere) ||
         (chooses_within_group(choice) && !choice.chooses(pod_level::part));
}

/// The pods that form one job of the cluster.
class pod_job {
 public:
  pod_job(std::string name, pod_list pods) : name_{std::move(name)}, pods_{std::move(pods)} {}

  const std::string& name() const { return name_; }
  const pod_list& pods() const { return pods_; }

  /// Its size when complete, if the controller states it.
  std::optional<std::size_t> size() const {
    if (!places_) return std::nullopt;
    return static_cast<std::size_t>(std::max<std::int64_t>(*places_ - first_, 0));
  }

  /// Whether its ranks depend on how many pods each of several Jobs seems to have.
  bool guesses_widths() const { return guesses_widths_; }

  /// Whether it is made of several leaders whose workers may be yet to come.
  bool may_lack_workers() const { return may_lack_workers_; }

  /// The index that became 0.
  std::int32_t first_index() const { return first_; }

  /// Says that the indices do not start at 0; or empty.
  const std::string& gap_warning() const { return gap_warning_; }

  /// Gives each pod that is not gone a unique index.
  result<void> number(const kubernetes_options& options, const pod_choice& choice) {
    const pod_list live = live_pods(pods_);
    for (kube_pod* pod : pods_) pod->index = pod->place.index;
    if (std::none_of(live.begin(), live.end(), [](auto* pod) { return pod->index.has_value(); })) {
      number_in_order(pods_, options.order);
      return {};
    }
    auto sound = follow_controller(live.front()->place, options, choice);
    if (sound) sound = check_own_indices(pods_);
    if (sound) sound = start_at_first_index(options);
    return sound;
  }

 private:
  result<void> follow_controller(const pod_place& place, const kubernetes_options& options,
                                 const pod_choice& choice) {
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
      return follow_group(own, options, choice);
    }
    const auto whole = join_parts(own, choice);
    if (!whole) return whole.error();
    if (whole->sized) places_ = whole->places;
    guesses_widths_ = place.controller == pod_controller::job_set && whole->jobs > 1 &&
                      !whole->sized && !choice.chooses(pod_level::pod);
    return {};
  }

  result<void> follow_group(const pod_list& pods, const kubernetes_options& options,
                            const pod_choice& choice) {
    if (are_leaders_alone(pods, choice)) {
      for (kube_pod* pod : pods) pod->index = parse_index(pod->place.part);
      may_lack_workers_ = pods.front()->place.size > 1 && !chooses_within_group(choice) &&
                          options.job_label.empty();
      return {};
    }
    const pod_list live = live_pods(pods);
    const kube_pod& first = *live.front();
    for (const kube_pod* pod : live) {
      if (pod->place.part == first.place.part) continue;
      return fail(
                 errc::conflict, "the pods ", first.name, " and ", pod->name,
                 " are in different groups of a LeaderWorkerSet, and each group is a job by itself")
          .with_hint("add ", pod_label::lws_group, "=N to the selector");
    }
    const bool split = !options.job_label.empty() && options.job_label != pod_label::lws_group;
    // A first index says which part of the group is chosen.
    const bool narrowed = chooses_within_group(choice) && options.first_index == 0;
    if (!split && !narrowed) places_ = first.place.size;
    return {};
  }

  result<void> start_at_first_index(const kubernetes_options& options) {
    const pod_list live = live_pods(pods_);
    const auto below = [&](const kube_pod* pod) { return pod->index < options.first_index; };
    // With several jobs, the first index applies only to those that have no lower index.
    if (options.job_label.empty() || std::none_of(live.begin(), live.end(), below)) {
      first_ = options.first_index;
    }
    auto started = start_indices_at(pods_, first_);
    if (started) doubt_first_index();
    return started;
  }

  void doubt_first_index() {
    std::int32_t lowest = INT32_MAX;
    for (const kube_pod* pod : pods_) lowest = std::min(lowest, pod->index.value_or(INT32_MAX));
    // A Job that has no pod leaves such a gap too.
    if (lowest == 0 || live_pods(pods_).front()->place.job.replica > 0) return;
    gap_warning_ =
        cat("job ", quote(name_), " begins with a gap, as no pod has an index below ",
            lowest + first_, "; if the pods are numbered from there, give that number as ",
            option_name{"kubernetes_options::first_index"});
  }

  std::string name_;
  pod_list pods_;
  std::optional<std::int64_t> places_;
  std::string gap_warning_;
  std::int32_t first_ = 0;
  bool guesses_widths_ = false;
  bool may_lack_workers_ = false;
};

}  // namespace roster::detail
