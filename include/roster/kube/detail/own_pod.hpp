#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <roster/kube/detail/find_config.hpp>
#include <roster/kube/detail/pod.hpp>

namespace roster::detail {

/// Recognises the pod that this process runs in.
class own_pod {
 public:
  own_pod(const kube::client_options& options, const std::string& listed, const context& ctx) {
    // A pod of the same name in another namespace is a different pod.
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

  /// This pod, or null.
  const kube_pod* among(const std::vector<kube_pod>& pods) const {
    const auto own =
        std::find_if(pods.begin(), pods.end(), [this](const kube_pod& pod) { return is(pod); });
    return own == pods.end() ? nullptr : &*own;
  }

  /// Why this pod is not a member. It is empty if the pod may be a member under another name.
  std::string exclusion(const std::vector<kube_pod>& pods) const {
    if (const kube_pod* own = among(pods)) {
      return cat("this pod, ", own->name, ", is not a member: it is ", own->state);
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

}  // namespace roster::detail
