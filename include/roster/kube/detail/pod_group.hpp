#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <roster/kube/client.hpp>
#include <roster/kube/detail/pod_indices.hpp>
#include <roster/kube/kubernetes_options.hpp>
#include <roster/listing.hpp>

namespace roster::detail {

/// Tells the pod that this process is in from the others.
class own_pod {
 public:
  own_pod(const kube::client_options& options, const std::string& listed, const context& ctx) {
    // A namesake in another namespace is someone else.
    const std::string own = own_namespace(options, ctx);
    if (!own.empty() && own != listed) return;
    name_ = ctx.env("POD_NAME").value_or("");
    if (ctx.env("KUBERNETES_SERVICE_HOST")) hostname_ = ctx.env("HOSTNAME").value_or("");
    const auto index = ctx.env("JOB_COMPLETION_INDEX");
    named_by_job_ = index && ends_with(hostname_, "-" + *index);
  }

  bool is(const kube_pod& pod) const {
    if (!name_.empty()) return pod.name == name_;
    return !hostname_.empty() && hostname_ == (pod.hostname.empty() ? pod.name : pod.hostname);
  }

  /// Why this pod, which is no member, is none; empty if it may be one under another name.
  std::string exclusion(const std::vector<kube_pod>& pods) const {
    const auto own =
        std::find_if(pods.begin(), pods.end(), [this](const kube_pod& pod) { return is(pod); });
    if (own != pods.end()) {
      return cat("this pod, ", own->name, ", is no member: it is ", own->state);
    }
    // On the host's network, HOSTNAME is the node's, and may only look like a Job's JOB-INDEX.
    const auto hides_its_name = [](const kube_pod& pod) { return pod.host_network; };
    if (name_.empty() &&
        (!named_by_job_ || std::any_of(pods.begin(), pods.end(), hides_its_name))) {
      return {};
    }
    return cat("the selector does not match this pod, ", quote(name_.empty() ? hostname_ : name_));
  }

 private:
  std::string name_;
  std::string hostname_;
  bool named_by_job_ = false;
};

/// The Kubernetes policy, apart from its transport's type.
class pod_group {
 public:
  pod_group(kubernetes_options options, net::any_transport transport)
      : options_{std::move(options)}, api_{options_.client, std::move(transport)} {}

  result<resolution> resolve(const context& ctx) {
    if (trim(options_.selector).empty()) {
      return invalid("Kubernetes needs a label selector, such as app=train");
    }
    const auto space = api_.namespace_name(ctx);
    if (!space) return space.error();
    auto pods =
        api_.list({"GET", "v1", "pods", {}, {}, {{"labelSelector", options_.selector}}}, ctx,
                  [this](const auto& pod) { return read_pod(pod, options_.job_label); });
    if (!pods) return pods.error();
    std::sort(pods->begin(), pods->end(),
              [](const kube_pod& a, const kube_pod& b) { return name_less(a.name, b.name); });

    const std::string which = cat(quote(options_.selector), " in the namespace ", *space);
    if (!std::exchange(was_empty_, pods->empty()) && pods->empty() && !ctx.waiting()) {
      ctx.log(log_level::warning, "no pod matches " + which);
    }
    return assemble(listing{"the pods " + which}, *pods, *space,
                    own_pod{options_.client, *space, ctx});
  }

 private:
  using pods_by_job = std::map<std::string, std::vector<kube_pod*>>;

  bool is_member(const kube_pod& pod) const {
    return !pod.gone && !pod.ip.empty() && (pod.ready || !options_.ready_only);
  }

  result<pods_by_job> split(std::vector<kube_pod>& pods) const {
    pods_by_job jobs;
    const bool labelled = !options_.job_label.empty();
    if (!labelled) jobs[options_.job];
    for (kube_pod& pod : pods) {
      if (!labelled || !pod.job.empty()) {
        jobs[labelled ? pod.job : options_.job].push_back(&pod);
      } else if (!pod.gone) {
        return invalid("the pod ", pod.name, " has no label ", quote(options_.job_label),
                       " to name its job")
            .with_hint("add that key to the selector to leave such pods out");
      }
    }
    for (const auto& [name, own] : jobs) {
      if (auto indexed = assign_indices(own, options_.order); !indexed) return indexed.error();
    }
    return jobs;
  }

  result<address> address_of(const kube_pod& pod, const std::string& space,
                             const std::string& job_name) const {
    const std::uint16_t port = options_.ports.of(job_name);
    if (options_.address == pod_address::ip) return parse_address(pod.ip, port);
    if (pod.hostname.empty() || pod.subdomain.empty()) {
      return invalid("it has no DNS name")
          .with_hint("give it a hostname, and a headless Service as subdomain");
    }
    const std::string& domain = options_.cluster_domain;
    return parse_address(cat(pod.hostname, ".", pod.subdomain, ".", space, ".svc",
                             domain.empty() ? "" : ".", domain),
                         port);
  }

  result<resolution> assemble(listing members, std::vector<kube_pod>& pods,
                              const std::string& space, const own_pod& own) const {
    const auto groups = split(pods);
    if (!groups) return groups.error();
    for (const auto& [name, group] : *groups) {
      members.add_job(name);
      for (const kube_pod* pod : group) {
        if (!is_member(*pod)) {
          members.add_pending(pod->name, pod->state);
          continue;
        }
        const auto where = address_of(*pod, space, name);
        if (!where) return where.error().within("the pod " + pod->name);
        members.add({to_string(*where), pod->name, {}, own.is(*pod), name, pod->index});
      }
    }
    auto found = members.finish();
    // Else a Job's index, or a node's address that pods share, would give it another pod's task.
    if (found && found->self_candidates().empty()) found->set_exclusion(own.exclusion(pods));
    return found;
  }

  kubernetes_options options_;
  kube::client api_;
  bool was_empty_ = false;
};

}  // namespace roster::detail
