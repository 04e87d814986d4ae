#include <cstdint>
#include <utility>

#include "backends/clouds.hpp"
#include "flag_types.hpp"
#include "source_flags.hpp"
#include "source_kind.hpp"

namespace cli {
namespace {

class kubernetes_source final : public source_kind {
 public:
  source_traits traits() const override {
    source_traits own{"k8s", "k8s:SELECTOR", "pods by label, in one namespace"};
    own.remote = true;
    own.flags = {{"roster::kubernetes", "k8s:SELECTOR"},
                 {"kubernetes_options::job_label", "--job-label KEY"},
                 {"kubernetes_options::index_label", "--index-label KEY"},
                 {"kubernetes_options::first_index", "--first-index N"}};
    own.shared_flags = {"--namespace", "--kubeconfig", "--context", "--order"};
    return own;
  }

  void add_flags(CLI::App& command) override {
    using kind = roster::pod_address;
    command.add_option("--job-label", given_.job_label, "The label whose value is each pod's job")
        ->type_name("KEY")
        ->group(kubernetes_heading);
    command
        .add_option("--index-label", given_.index_label,
                    "The label whose value is each pod's index")
        ->type_name("KEY")
        ->group(kubernetes_heading);
    command
        .add_option("--first-index", given_.first_index, "The index of the first pod (default: 0)")
        ->check(CLI::Range(0, INT32_MAX).description(""))
        ->type_name("N")
        ->group(kubernetes_heading);
    add_choice<kind, kind>(command, "--pod-address", given_.address,
                           {{"ip", kind::ip}, {"dns", kind::dns}},
                           "A pod's IP address (default), or its stable name")
        ->type_name("ip|dns")
        ->group(kubernetes_heading);
    command
        .add_option("--cluster-domain", given_.cluster_domain,
                    "The domain that follows .svc in pods' names")
        ->type_name("DOMAIN")
        ->group(kubernetes_heading);
    command.add_flag("--ready-only", given_.ready_only, "Count only pods that are Ready")
        ->group(kubernetes_heading);
  }

  roster::any_policy make(const source_string& source, const source_flags& flags) const override {
    if (source.argument.empty())
      refuse_source(source, "give a label selector, as in k8s:app=train");
    if (!source.job.empty() && !given_.job_label.empty()) {
      refuse_source(source, "--job-label names the jobs, so this source cannot have a JOB= prefix");
    }
    roster::kubernetes_options options = given_;
    options.selector = source.argument;
    options.job = source.job_or_worker();
    options.ports = flags.default_ports();
    options.order = flags.order.value_or(options.order);
    options.client = flags.kube;
    return make_kubernetes(std::move(options));
  }

  // If --job-label were ignored, every task would be a worker.
  void refuse_unused_flags(const source_flags& /*flags*/) const override {
    if (given_.job_label.empty()) return;
    throw CLI::ValidationError{"--job-label", "it applies only to a k8s source"};
  }

 private:
  roster::kubernetes_options given_;
};

const registered_source<kubernetes_source> kubernetes_is_registered;

}  // namespace
}  // namespace cli
