#include <set>

#include <roster/kube/detail/config.hpp>
#include <roster/kube/detail/pod_layout.hpp>

#include "fuzz/target.hpp"

namespace fuzz::kubernetes {

namespace detail = roster::detail;

void index_pods(const detail::json_object& list) {
  roster::kubernetes_options options{std::string{detail::json_text(list, "selector")}};
  options.job_label = detail::json_text(list, "job_label");
  options.index_label = detail::json_text(list, "index_label");
  options.first_index = detail::json_count(list, "first").value_or(0);
  std::vector<detail::kube_pod> pods;
  for (const auto& each : detail::json_list(list, "items")) {
    pods.push_back(detail::read_pod(detail::json_child(each), options));
  }
  detail::pod_list all;
  for (auto& pod : pods) all.push_back(&pod);
  if (!pods.empty()) detail::keep_own_group(all, pods.front(), options);
  const auto jobs = detail::lay_out_pods(all, options);
  if (!jobs) return;
  for (const detail::pod_job& job : *jobs) {
    std::set<std::int32_t> taken;
    for (const auto* pod : detail::live_pods(job.pods())) {
      require(pod->index >= 0 && taken.insert(pod->index.value_or(0)).second,
              "an index for each pod");
    }
  }
}

void run(std::string_view text) {
  if (const auto config = detail::parse_kubeconfig(text, ""); accepted(config)) {
    require(roster::net::parse_url(config->server).has_value(), "the server is a URL");
  }
  index_pods(detail::parse_json_object(text).value_or({}));
}

const target self{
    "kubernetes",
    {R"({"clusters":[{"cluster":{"server":"k:1/","certificate-authority-data":"QUI="}}],
         "users":[{"user":{"exec":{"command":"c","args":["a"],"provideClusterInfo":true}}}]})",
     R"({"items":[{"metadata":{"name":"a","labels":{"apps.kubernetes.io/pod-index":"1"}},
         "status":{"phase":"Failed"}},{"metadata":{"name":"b"},"status":{"podIP":"::1"}}]})",
     R"({"selector":"a in (b,c),!job-name","items":[{"metadata":{"labels":{
         "jobset.sigs.k8s.io/jobset-name":"j","jobset.sigs.k8s.io/job-index":"1",
         "jobset.sigs.k8s.io/replicatedjob-replicas":"2",
         "batch.kubernetes.io/job-completion-index":"1"}}}]})",
     R"({"first":1,"items":[{"metadata":{"labels":{"leaderworkerset.sigs.k8s.io/worker-index":"1",
         "leaderworkerset.sigs.k8s.io/group-index":"1","leaderworkerset.sigs.k8s.io/size":"2"}}}]})",
     R"({"job_label":"","index_label":"","items":[
         {"metadata":{"labels":{"volcano.sh/task-index":"0","volcano.sh/task-spec":"ps"}}},
         {"metadata":{"labels":{"training.kubeflow.org/replica-index":"0",
                                "training.kubeflow.org/replica-type":"worker"}}}]})"},
    run};

}  // namespace fuzz::kubernetes
