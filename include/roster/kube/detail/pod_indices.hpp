#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <roster/kube/detail/pod.hpp>
#include <roster/member_order.hpp>

// The indices of one job's pods, whoever made them.
namespace roster::detail {

inline error pods_clash(const std::string& how) {
  return fail(errc::conflict, how)
      .with_hint("narrow the selector, split the pods into jobs with ",
                 option_name{"kubernetes_options::job_label"},
                 ", or name the label that numbers them with ",
                 option_name{"kubernetes_options::index_label"});
}

/// Checks that no two pods share an index. A pod that is gone does not count, since its successor
/// may be there already.
inline result<void> check_own_indices(const pod_list& all) {
  pod_list pods = live_pods(all);
  std::stable_sort(pods.begin(), pods.end(),
                   [](const kube_pod* a, const kube_pod* b) { return a->index < b->index; });
  if (!pods.empty() && !pods.front()->index) {
    return pods_clash(cat("the pod ", pods.back()->name, " has an index of its own, but ",
                          pods.front()->name, " has none"));
  }
  for (std::size_t i = 1; i < pods.size(); ++i) {
    if (pods[i]->index != pods[i - 1]->index) continue;
    return pods_clash(cat("the pods ", pods[i - 1]->name, " and ", pods[i]->name,
                          " both have the index ", pods[i]->index.value_or(0)));
  }
  return {};
}

/// Shifts the indices so that `first` becomes 0.
inline result<void> start_indices_at(const pod_list& pods, std::int32_t first) {
  for (kube_pod* pod : pods) {
    const std::int32_t index = pod->index.value_or(-1);
    if (index < first && !pod->gone) {
      return invalid("the pod ", pod->name, " has the index ", index,
                     ", which is below the first, ", first)
          .with_hint("lower ", option_name{"kubernetes_options::first_index"},
                     ", or narrow the selector");
    }
    pod->index.reset();
    if (index >= first) pod->index = index - first;
  }
  return {};
}

/// Numbers pods that have no index of their own.
inline void number_in_order(pod_list pods, member_order order) {
  if (order == member_order::address) {
    const auto key = [](const kube_pod* pod) { return std::pair{pod->ip.empty(), pod->ip + ":"}; };
    std::stable_sort(pods.begin(), pods.end(), [&](auto* a, auto* b) { return key(a) < key(b); });
  }
  // A pod that is not a member keeps its place, so that the others keep theirs.
  std::int32_t next = 0;
  for (kube_pod* pod : pods) {
    if (!pod->replaced && !pod->index) pod->index = next++;
  }
}

}  // namespace roster::detail
