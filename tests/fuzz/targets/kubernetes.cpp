#include <set>

#include <roster/kube/detail/config.hpp>
#include <roster/kube/detail/pod_indices.hpp>

#include "fuzz/target.hpp"

namespace fuzz::kubernetes {

namespace detail = roster::detail;

void index_pods(const detail::json_object& list) {
  std::vector<detail::kube_pod> pods;
  for (const auto& each : detail::json_list(list, "items")) {
    pods.push_back(detail::read_pod(detail::json_child(each), "role"));
  }
  std::vector<detail::kube_pod*> job;
  job.reserve(pods.size());
  for (auto& pod : pods) job.push_back(&pod);
  if (!detail::assign_indices(job, roster::member_order::name)) return;
  std::set<std::int32_t> taken;
  for (const auto& pod : pods) {
    require(pod.gone || (pod.index && taken.insert(*pod.index).second), "an index for each pod");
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
         "status":{"phase":"Failed"}},{"metadata":{"name":"b"},"status":{"podIP":"::1"}}]})"},
    run};

}  // namespace fuzz::kubernetes
