#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <roster/detail/name_order.hpp>
#include <roster/kube/detail/pod.hpp>
#include <roster/kube/detail/pod_choice.hpp>

// A JobSet, a Volcano job and a Kubeflow job have parts, and number each part's pods from 0.
namespace roster::detail {

/// The pods of one replicated job, task or replica type.
struct pod_part {
  pod_list pods;

  const pod_place& place() const { return pods.front()->place; }

  /// The pods in each of its Jobs, if their spec is known.
  std::optional<std::int32_t> stated_width() const {
    const auto knows = [](const kube_pod* pod) { return pod->place.size.has_value(); };
    const auto found = std::find_if(pods.begin(), pods.end(), knows);
    return found == pods.end() ? std::nullopt : (*found)->place.size;
  }

  /// How many indices each of its Jobs takes, judging by the pods. The Jobs are all the same size,
  /// so a full one reveals the gaps in another.
  std::int64_t width_seen() const {
    std::int64_t most = 0;
    for (const kube_pod* pod : pods) {
      most = std::max(most, std::int64_t{pod->place.index.value_or(0)} + 1);
    }
    return most;
  }

  std::set<std::int32_t> replicas_seen() const {
    std::set<std::int32_t> seen;
    for (const kube_pod* pod : pods) seen.insert(pod->place.job.replica);
    return seen;
  }

  /// How many Jobs it has.
  std::int64_t replicas() const {
    return std::max<std::int64_t>(place().job.replicas,
                                  std::int64_t{*replicas_seen().rbegin()} + 1);
  }

  /// A step that ran before the others, such as one that fetches the data.
  bool is_finished_step() const {
    const auto succeeded = [](const kube_pod* pod) { return pod->state == "Succeeded"; };
    return place().controller == pod_controller::job_set && live_pods(pods).empty() &&
           std::any_of(pods.begin(), pods.end(), succeeded);
  }

  /// In the JobSet's own order; else a master first, as its controller ranks it, and then by name.
  bool precedes(const pod_part& other) const {
    const pod_place& a = place();
    const pod_place& b = other.place();
    if (a.owner != b.owner) return name_less(a.owner, b.owner);
    if (a.job.part_order != b.job.part_order) return a.job.part_order < b.job.part_order;
    const auto leads = [](const std::string& part) { return part == "master" || part == "chief"; };
    return leads(a.part) != leads(b.part) ? leads(a.part) : name_less(a.part, b.part);
  }
};

inline std::vector<pod_part> parts_in_order(const pod_list& pods) {
  std::map<std::pair<std::string, std::string>, pod_part> by_name;
  for (kube_pod* pod : pods) by_name[{pod->place.owner, pod->place.part}].pods.push_back(pod);
  std::vector<pod_part> parts;
  parts.reserve(by_name.size());
  for (auto& each : by_name) parts.push_back(std::move(each.second));
  std::sort(parts.begin(), parts.end(), [](auto& a, auto& b) { return a.precedes(b); });
  return parts;
}

/// The totals for parts that have been put end to end.
struct joined_parts {
  std::int64_t places = 0;
  std::int64_t jobs = 0;  // Those that take places.
  bool sized = true;      // Whether every part's width is stated, not just seen.
};

/// Gives `pods`, which are of one controller, indices that run on from part to part.
inline result<joined_parts> join_parts(const pod_list& pods, const pod_choice& choice) {
  joined_parts whole;
  const bool picked = choice.may_choose(pod_level::job);
  for (const pod_part& part : parts_in_order(pods)) {
    if (part.is_finished_step()) {
      for (kube_pod* pod : part.pods) pod->index.reset();
      continue;
    }
    const std::set<std::int32_t> seen = part.replicas_seen();
    const std::int64_t replicas = picked ? static_cast<std::int64_t>(seen.size()) : part.replicas();
    const auto stated = choice.chooses(pod_level::pod) ? std::nullopt : part.stated_width();
    const std::int64_t width = std::max<std::int64_t>(stated.value_or(0), part.width_seen());
    if (whole.places + replicas * width > std::int64_t{INT32_MAX} + 1) {
      return fail(errc::limit_exceeded, "the labels of the pod ", part.pods.front()->name,
                  " and of the other pods in its group give indices above ", INT32_MAX);
    }
    for (kube_pod* pod : part.pods) {
      const std::int32_t own = pod->place.job.replica;
      const std::int64_t slot = picked ? std::distance(seen.begin(), seen.find(own)) : own;
      pod->index =
          static_cast<std::int32_t>(whole.places + slot * width + pod->place.index.value_or(0));
    }
    whole.places += replicas * width;
    whole.jobs += replicas;
    whole.sized = whole.sized && stated;
  }
  return whole;
}

}  // namespace roster::detail
