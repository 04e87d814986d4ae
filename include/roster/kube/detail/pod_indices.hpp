#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <roster/detail/name_order.hpp>
#include <roster/kube/detail/pod.hpp>
#include <roster/member_order.hpp>

namespace roster::detail {

inline error pods_clash(const std::string& how) {
  return fail(errc::conflict, how)
      .with_hint(
          "narrow the selector, or split the pods into jobs with kubernetes_options::job_label");
}

// A pod that is gone has no claim to its index: its successor may be there already.
inline result<void> check_own_indices(std::vector<kube_pod*> pods) {
  pods.erase(std::remove_if(pods.begin(), pods.end(), [](const kube_pod* p) { return p->gone; }),
             pods.end());
  std::stable_sort(pods.begin(), pods.end(),
                   [](const kube_pod* a, const kube_pod* b) { return a->index < b->index; });
  if (!pods.front()->index) {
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

/// Sees that each of one job's pods that is not gone has an index of its own. They come by name.
inline result<void> assign_indices(std::vector<kube_pod*> pods, member_order order) {
  if (std::any_of(pods.begin(), pods.end(), [](auto* pod) { return !pod->gone && pod->index; })) {
    return check_own_indices(std::move(pods));
  }
  if (order == member_order::address) {
    const auto key = [](const kube_pod* pod) { return std::pair{pod->ip.empty(), pod->ip + ":"}; };
    std::stable_sort(pods.begin(), pods.end(), [&](auto* a, auto* b) { return key(a) < key(b); });
  }
  // A pod that is no member keeps its place, so that the others keep theirs.
  std::int32_t next = 0;
  for (kube_pod* pod : pods) {
    if (!pod->replaced && !pod->index) pod->index = next++;
  }
  return {};
}

}  // namespace roster::detail
