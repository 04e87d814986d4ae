#include "sources/source_kinds.hpp"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include <CLI/Error.hpp>

#include <roster/format/any.hpp>
#include <roster/source/basic_gce.hpp>
#include <roster/source/basic_kubernetes.hpp>
#include <roster/source/basic_tpu.hpp>
#include <roster/source/detected.hpp>
#include <roster/source/dns.hpp>
#include <roster/source/file.hpp>
#include <roster/source/known_env.hpp>
#include <roster/source/merge.hpp>
#include <roster/source/slurm.hpp>
#include <roster/source/static_list.hpp>

#include "network.hpp"

namespace cli {
namespace {

using roster::any_policy;
using roster::detail::cat;

[[noreturn]] void refuse_source(const source_string& source, std::string_view advice) {
  throw CLI::ValidationError{cat(source.kind, source.argument.empty() ? "" : ":", source.argument),
                             std::string{advice}};
}

// `[[A/]B/]C` into the three strings given, filled from the right.
void split_path(const source_string& source, std::string_view syntax,
                std::initializer_list<std::string*> from_right) {
  if (source.argument.empty()) return;
  std::string_view rest = source.argument;
  for (std::string* part : from_right) {
    const std::string_view last = roster::detail::last_segment(rest);
    if (last.empty()) break;
    *part = last;
    if (last.size() == rest.size()) return;
    rest.remove_suffix(last.size() + 1);
  }
  refuse_source(source, cat("write ", syntax));
}

any_policy make_static(const source_string& source, const source_flags& flags) {
  roster::job tasks{source.job_or_worker()};
  for (std::string_view rest = source.argument; !rest.empty();) {
    // An empty field is likely an unset variable; dropping it would shift the ranks after it.
    tasks.add(roster::detail::take_field(rest, ","));
  }
  if (tasks.empty()) refuse_source(source, "give the addresses, as in static:oak:2222,fir:2222");
  return roster::static_list{std::vector<roster::job>{std::move(tasks)}, flags.default_ports()};
}

any_policy make_env(const source_string& source, const source_flags& flags) {
  const roster::read_options options{source.job, flags.default_ports()};
  const std::string& name = source.argument;
  if (name.empty()) return roster::known_env{options};
  if (name == "CLUSTER_SPEC") return roster::vertex_ai{options};
  if (name == "SM_HOSTS") return roster::sagemaker{options};
  if (name == "TF_DIST_GRPC_SERVER_URLS")
    return roster::env<roster::format::grpc_urls>{name, options};
  if (name == "TF_CONFIG") return roster::tf_config{options};
  return roster::env<roster::format::any>{name, options};
}

any_policy make_file(const source_string& source, const source_flags& flags) {
  if (source.argument.empty()) refuse_source(source, "give the path, as in file:hosts.txt");
  return roster::file<roster::format::any>{source.argument, {source.job, flags.default_ports()}};
}

any_policy make_gce(const source_string& source, const source_flags& flags) {
  return roster::basic_gce{gce_options_for(source, flags), make_transport(), make_credentials()};
}

any_policy make_tpu(const source_string& source, const source_flags& flags) {
  return roster::basic_tpu{tpu_options_for(source, flags), make_transport(), make_credentials()};
}

any_policy make_kubernetes(const source_string& source, const source_flags& flags) {
  roster::kubernetes_options options = flags.pods;
  if (source.argument.empty()) refuse_source(source, "give a label selector, as in k8s:app=train");
  if (!source.job.empty() && !options.job_label.empty()) {
    refuse_source(source, "--job-label names its jobs, so it cannot be given one");
  }
  options.selector = source.argument;
  options.job = source.job_or_worker();
  options.ports = flags.default_ports();
  options.order = flags.order.value_or(options.order);
  return roster::basic_kubernetes{std::move(options), make_transport()};
}

roster::slurm_options slurm_options_for(const source_string& source, const source_flags& flags) {
  return {source.job_or_worker(), flags.slurm_jobs, flags.default_ports(0)};
}

any_policy make_slurm(const source_string& source, const source_flags& flags) {
  if (!source.argument.empty()) refuse_source(source, "write slurm alone, for the current step");
  if (!source.job.empty() && !flags.slurm_jobs.empty()) {
    refuse_source(source, "--jobs names its jobs, so it cannot be given one");
  }
  return roster::slurm{slurm_options_for(source, flags)};
}

any_policy make_dns(const source_string& source, const source_flags& flags) {
  if (source.argument.empty()) refuse_source(source, "give the name, as in dns:workers.example");
  const std::string job = source.job_or_worker();
  return roster::dns{{source.argument, flags.default_ports().of(job), job, flags.dns_record,
                      flags.order.value_or(roster::member_order::name)}};
}

any_policy make_detected(const source_flags& flags) {
  return roster::detected{
      {{{}, flags.default_ports()}, slurm_options_for({}, flags), {{}, flags.default_ports(8470)}}};
}

struct source_kind {
  std::string_view name;
  any_policy (*make)(const source_string&, const source_flags&);
  bool remote;
  std::string_view help;
};

constexpr source_kind source_kinds[] = {
    {"static", make_static, false, "static:HOST[:PORT],...        the addresses given"},
    {"env", make_env, false,
     "env, env:NAME                 TF_CONFIG and other known variables; or the one named"},
    {"file", make_file, false,
     "file:PATH                     JSON, ClusterDef or a host file; - is standard input"},
    {"gce", make_gce, true,
     "gce:[[PROJECT/]ZONE/]GROUP    an instance group (ZONE may be a region); `gce` is this VM's"},
    {"tpu", make_tpu, true,
     "tpu:[[PROJECT/]ZONE/]NAME     a Cloud TPU; `tpu` is TPU_NAME's, or this machine's"},
    {"k8s", make_kubernetes, true, "k8s:SELECTOR                  pods by label, in one namespace"},
    {"slurm", make_slurm, false, "slurm                         the current Slurm step"},
    {"dns", make_dns, true, "dns:NAME[:PORT]               A, AAAA or SRV records"},
};

const source_kind& kind_of(const source_string& source) {
  std::string names;
  for (const source_kind& each : source_kinds) {
    if (each.name == source.kind) return each;
    names += cat(names.empty() ? "" : ", ", each.name);
  }
  refuse_source(source, cat("not a source. It must begin with one of ", names,
                            ", as in static:oak:2222 or file:hosts.txt"));
}

// Passed over, these would leave every task a worker.
void check_job_flags(const source_flags& flags) {
  if (!flags.slurm_jobs.empty() && !flags.sources.empty() && !flags.has_source("slurm")) {
    throw CLI::ValidationError{"--jobs", "it applies only to the slurm source"};
  }
  if (!flags.pods.job_label.empty() && !flags.has_source("k8s")) {
    throw CLI::ValidationError{"--job-label", "it applies only to a k8s source"};
  }
}

void check_named_ports(const source_flags& flags) {
  for (const port_flag& port : flags.ports) {
    const auto takes_it = [&port](const source_string& source) {
      return source.kind == "gce" && (port.job.empty() || port.job == source.job_or_worker());
    };
    if (port.name.empty() || std::any_of(flags.sources.begin(), flags.sources.end(), takes_it))
      continue;
    throw CLI::ValidationError{"--port", roster::parse_port(port.name).error().message() +
                                             "; only a gce source has named ports"};
  }
}

}  // namespace

roster::google::client_options google_client_for(const source_flags& flags) {
  roster::google::client_options client;
  client.quota_project = flags.quota_project;
  client.ca_file = flags.ca_file;
  return client;
}

roster::gce_options gce_options_for(const source_string& source, const source_flags& flags) {
  roster::gce_options options{flags.project};
  split_path(source, "gce:[PROJECT/]LOCATION/GROUP",
             {&options.group, &options.location, &options.project});
  options.job = source.job_or_worker();
  options.port = flags.default_ports(options.port).of(options.job);
  if (const port_flag* port = flags.port_for(options.job)) options.named_port = port->name;
  options.nic = flags.nic;
  options.address = flags.address;
  options.order = flags.order.value_or(options.order);
  options.client = google_client_for(flags);
  return options;
}

roster::tpu_options tpu_options_for(const source_string& source, const source_flags& flags) {
  roster::tpu_options options{flags.project};
  if (roster::detail::is_grpc_list(source.argument)) {
    options.name = source.argument;
  } else {
    split_path(source, "tpu:[[PROJECT/]ZONE/]NAME",
               {&options.name, &options.zone, &options.project});
  }
  options.job = source.job_or_worker();
  options.port = flags.default_ports(options.port).of(options.job);
  options.address = flags.address;
  options.client = google_client_for(flags);
  return options;
}

any_policy make_policy(const source_flags& flags) {
  check_named_ports(flags);
  check_job_flags(flags);
  if (flags.sources.empty()) return make_detected(flags);
  std::vector<any_policy> parts;
  parts.reserve(flags.sources.size());
  for (const source_string& each : flags.sources) parts.push_back(kind_of(each).make(each, flags));
  if (parts.size() == 1) return std::move(parts.front());
  return roster::merge{std::move(parts)};
}

bool uses_network(const source_flags& flags) {
  return std::any_of(flags.sources.begin(), flags.sources.end(),
                     [](const source_string& each) { return kind_of(each).remote; });
}

std::string describe_source_kinds() {
  std::string help = "Sources (JOB= defaults to worker; several are merged):\n";
  for (const source_kind& each : source_kinds) help += cat("  ", each.help, "\n");
  return help + "With no SOURCE the environment is examined, and the network is not used.";
}

}  // namespace cli
