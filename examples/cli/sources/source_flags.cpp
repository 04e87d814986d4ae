#include "sources/source_flags.hpp"

#include <algorithm>

#include <roster/format/job_sizes.hpp>

#include "flag_types.hpp"
#include "sources/source_kinds.hpp"

namespace cli {
namespace {

namespace text = roster::detail;

constexpr const char* google_group = "Google Cloud";
constexpr const char* kubernetes_group = "Kubernetes";

roster::result<port_flag> parse_port_flag(std::string_view value) {
  const std::string job{text::contains(value, "=") ? text::take_field(value, "=") : ""};
  if (!value.empty() && text::is_letter(value.front()))
    return port_flag{job, 0, std::string{value}};
  const auto number = roster::parse_port(value);
  if (!number) return number.error();
  return port_flag{job, *number};
}

roster::result<std::pair<std::string, std::string>> parse_rename(std::string_view value) {
  const std::string_view from = text::take_field(value, "=");
  if (from.empty() || value.empty()) return text::invalid("write OLD=NEW, as in master=chief");
  return std::pair<std::string, std::string>{from, value};
}

roster::result<std::string> parse_fingerprint(std::string_view value) {
  const std::string digits = text::to_lower(value);
  if (digits.size() == 16 && digits.find_first_not_of("0123456789abcdef") == std::string::npos) {
    return digits;
  }
  return text::invalid(text::quote(value), " is not a fingerprint of 16 hexadecimal digits");
}

void add_cluster_flags(CLI::App& command, source_flags& flags) {
  using roster::member_order;
  add_repeated(command, "--port", flags.ports, parse_port_flag,
               "For addresses without one (2222; 8470 for gce, tpu).\nFor gce, also a named port")
      ->type_name("[JOB=]N");
  add_parsed(command, "--task", flags.task, roster::parse_task_id,
             "This process's task, in place of finding it out")
      ->type_name("JOB:INDEX");
  command.add_option("--tasks-per-host", flags.tasks_per_host, "Make N tasks of each member")
      ->check(CLI::Range(1, 65535).description(""))
      ->type_name("N");
  add_repeated(command, "--rename-job", flags.renames, parse_rename, "As in master=chief")
      ->type_name("OLD=NEW");
  add_choice<decltype(flags.order), member_order>(
      command, "--order", flags.order,
      {{"address", member_order::address}, {"name", member_order::name}},
      "For listings without an order of their own\n(address for gce, as TensorFlow; else name)")
      ->type_name("address|name");
  add_parsed(command, "--expect-fingerprint", flags.expected_fingerprint, parse_fingerprint,
             "Fail unless the cluster has this fingerprint")
      ->type_name("HEX");
}

void add_waiting_flags(CLI::App& command, source_flags& flags) {
  constexpr const char* group = "Waiting";
  add_repeated(
      command, "--wait-for", flags.quorums, roster::parse_quorum,
      "Wait for exactly N members. N may be `all` (a managed\ngroup's target size) or MIN:MAX")
      ->type_name("[JOB=]N")
      ->group(group);
  add_seconds(command, "--settle", flags.settle,
              "With MIN:MAX, accept fewer than MAX once they have\nnot changed for this long (30)",
              true)
      ->group(group);
  add_seconds(command, "--interval", flags.interval, "The pause between polls (by source and size)")
      ->group(group);
}

void add_gce_flags(CLI::App& command, source_flags& flags) {
  using kind = roster::google::address_kind;
  command.add_option("--project", flags.project, "Where a SOURCE names none")
      ->type_name("PROJECT")
      ->group(google_group);
  command.add_option("--nic", flags.nic, "The VMs' network interface (0)")
      ->check(CLI::Range(0, 63).description(""))
      ->type_name("N")
      ->group(google_group);
  add_choice<kind, kind>(
      command, "--address", flags.address,
      {{"internal", kind::internal},
       {"external", kind::external},
       {"internal-ipv6", kind::internal_ipv6},
       {"external-ipv6", kind::external_ipv6},
       {"dns", kind::dns},
       {"global-dns", kind::global_dns}},
      "internal (default), external, internal-ipv6,\nexternal-ipv6, dns or global-dns")
      ->type_name("KIND")
      ->group(google_group);
}

void add_pod_flags(CLI::App& command, roster::kubernetes_options& pods) {
  using kind = roster::pod_address;
  add_kube_client_flags(command, pods.client);
  command.add_option("--job-label", pods.job_label, "The label whose value is each pod's job")
      ->type_name("KEY")
      ->group(kubernetes_group);
  add_choice<kind, kind>(command, "--pod-address", pods.address,
                         {{"ip", kind::ip}, {"dns", kind::dns}},
                         "A pod's IP address (default), or its stable name")
      ->type_name("ip|dns")
      ->group(kubernetes_group);
  command.add_option("--cluster-domain", pods.cluster_domain, "To follow .svc in pods' names")
      ->type_name("DOMAIN")
      ->group(kubernetes_group);
  command.add_flag("--ready-only", pods.ready_only, "Count only pods that are Ready")
      ->group(kubernetes_group);
}

void add_slurm_and_dns_flags(CLI::App& command, source_flags& flags) {
  using kind = roster::dns_record;
  constexpr const char* group = "Slurm and DNS";
  add_parsed(command, "--jobs", flags.slurm_jobs, roster::parse_job_sizes,
             "Share a step's ranks among jobs, as in ps=2,worker=6")
      ->type_name("JOB=N,...")
      ->group(group);
  add_choice<kind, kind>(
      command, "--dns-record", flags.dns_record,
      {{"a", kind::a}, {"aaaa", kind::aaaa}, {"srv", kind::srv}},
      "By default srv for a name that begins with _;\nelse a, or failing that aaaa")
      ->type_name("a|aaaa|srv")
      ->group(group);
}

}  // namespace

const port_flag* source_flags::port_for(std::string_view job) const {
  for (const std::string_view wanted : {job, std::string_view{}}) {
    const auto found = std::find_if(ports.rbegin(), ports.rend(),
                                    [wanted](const port_flag& each) { return each.job == wanted; });
    if (found != ports.rend()) return &*found;
  }
  return nullptr;
}

roster::default_ports source_flags::default_ports(std::uint16_t fallback) const {
  roster::default_ports chosen{fallback};
  for (const port_flag& each : ports) {
    if (each.number == 0) continue;
    if (each.job.empty()) {
      chosen.port = each.number;
    } else {
      chosen.by_job.emplace(chosen.by_job.begin(), each.job, each.number);
    }
  }
  return chosen;
}

bool source_flags::has_source(std::string_view kind) const {
  return std::any_of(sources.begin(), sources.end(),
                     [kind](const source_string& each) { return each.kind == kind; });
}

void add_common_flags(CLI::App& command, source_flags& flags) {
  add_seconds(command, "--timeout", flags.timeout,
              "Give up after this long (120; 600 when waiting)");
  command.add_flag("-v,--verbose", flags.verbose, "Say what is being done, and why");
}

void add_google_client_flags(CLI::App& command, source_flags& flags) {
  command.add_option("--quota-project", flags.quota_project, "The project to charge API quota to")
      ->type_name("PROJECT")
      ->group(google_group);
  command.add_option("--ca-file", flags.ca_file, "Authorities to trust, in place of the system's")
      ->type_name("PEM")
      ->group(google_group);
}

void add_kube_client_flags(CLI::App& command, roster::kube::client_options& client) {
  command
      .add_option("-n,--namespace", client.namespace_name, "In place of the pod's or the context's")
      ->type_name("NAME")
      ->group(kubernetes_group);
  command
      .add_option("--kubeconfig", client.kubeconfig, "In place of KUBECONFIG; read with kubectl")
      ->type_name("FILE")
      ->group(kubernetes_group);
  command.add_option("--context", client.context, "In place of the kubeconfig's current context")
      ->type_name("NAME")
      ->group(kubernetes_group);
}

void add_source_flags(CLI::App& command, source_flags& flags) {
  add_repeated(command, "SOURCE", flags.sources, parse_source, "[JOB=]KIND[:ARGUMENT]; see below")
      ->type_name("");
  add_cluster_flags(command, flags);
  add_common_flags(command, flags);
  add_waiting_flags(command, flags);
  add_gce_flags(command, flags);
  add_google_client_flags(command, flags);
  add_pod_flags(command, flags.pods);
  add_slurm_and_dns_flags(command, flags);
  command.footer(describe_source_kinds());
}

}  // namespace cli
