#pragma once

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include <roster/kube/detail/pod_job.hpp>
#include <roster/printable.hpp>

namespace roster::detail {

/// The pods whose absence may leave no gap to show it: all those of a job without members, and
/// failed ones whose place nobody has taken.
inline short_list lost_pods(const pod_job& group, const kubernetes_options& options) {
  std::set<std::int32_t> taken;
  bool has_members = false;
  for (const kube_pod* pod : live_pods(group.pods())) {
    taken.insert(pod->index.value_or(0));
    has_members = has_members || is_member(*pod, options);
  }
  short_list lost;
  for (const kube_pod* pod : group.pods()) {
    const bool failed = pod->state == "Failed" && pod->index && taken.count(*pod->index) == 0;
    if (failed || !has_members) lost.add(printable(cat(pod->name, " (", pod->state, ")")));
  }
  return lost;
}

/// What the user should know of the pods that match `which`. A wait already reports who is missing.
inline std::set<std::string> pod_warnings(const std::vector<pod_job>& jobs,
                                          const std::string& which,
                                          const kubernetes_options& options, bool waiting) {
  std::set<std::string> all;
  for (const pod_job& each : jobs) {
    if (!each.gap_warning().empty()) all.insert(each.gap_warning());
    if (each.may_lack_workers()) {
      all.insert(cat("job ", quote(each.name()),
                     " holds the leaders of several groups, whose workers may not exist yet; add ",
                     pod_label::lws_worker,
                     "=0 to the selector if you want only the leaders, or else select "
                     "by ",
                     pod_label::lws, " alone"));
    }
    if (waiting) continue;
    if (each.guesses_widths()) {
      all.insert(cat("the ranks of job ", quote(each.name()),
                     " will change if a Job still lacks pods, because the Jobs' sizes cannot be "
                     "read; give the number of pods to ",
                     option_name{"wait_options::quorums"},
                     ", or grant permission to get jobs.batch"));
    }
    if (const short_list lost = lost_pods(each, options); !lost.empty()) {
      all.insert(
          cat("job ", quote(each.name()), " leaves out pods that match ", which, ": ", lost.str()));
    }
  }
  const auto has_live_pods = [](const pod_job& each) { return !live_pods(each.pods()).empty(); };
  const auto is_shifted = [](const pod_job& each) { return each.first_index() > 0; };
  // In a wait, the job that it is meant for may be yet to come.
  if (options.first_index > 0 && (!waiting || options.job_label.empty()) &&
      std::any_of(jobs.begin(), jobs.end(), has_live_pods) &&
      std::none_of(jobs.begin(), jobs.end(), is_shifted)) {
    all.insert(cat(option_name{"kubernetes_options::first_index"},
                   " has no effect, as no job's pods are numbered from ", options.first_index,
                   " or above"));
  }
  const auto has_pods = [](const pod_job& each) { return !each.pods().empty(); };
  if (!waiting && std::none_of(jobs.begin(), jobs.end(), has_pods)) {
    all.insert("no pod matches " + which);
  }
  return all;
}

}  // namespace roster::detail
