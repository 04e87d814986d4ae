#include "cloud_flags.hpp"

#include "flag_types.hpp"

namespace cli {

void add_google_source_flags(CLI::App& command, google_flags& flags) {
  using kind = roster::google::address_kind;
  command
      .add_option("--project", flags.project, "The project to use if a SOURCE does not name one")
      ->type_name("PROJECT")
      ->group(google_heading);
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
      ->group(clouds_heading);
}

void add_google_client_flags(CLI::App& command, roster::google::client_options& client) {
  command.add_option("--quota-project", client.quota_project, "The project to charge API quota to")
      ->type_name("PROJECT")
      ->group(google_heading);
  command
      .add_option("--ca-file", client.ca_file,
                  "Certificate authorities to trust instead of the\nsystem's")
      ->type_name("PEM")
      ->group(clouds_heading);
}

void add_kube_client_flags(CLI::App& command, roster::kube::client_options& client) {
  command
      .add_option("-n,--namespace", client.namespace_name,
                  "The namespace (default: the pod's or the context's)")
      ->type_name("NAME")
      ->group(kubernetes_heading);
  command
      .add_option("--kubeconfig", client.kubeconfig,
                  "Use this file instead of KUBECONFIG; kubectl reads it")
      ->type_name("FILE")
      ->group(kubernetes_heading);
  command
      .add_option("--context", client.context, "The kubeconfig context (default: the current one)")
      ->type_name("NAME")
      ->group(kubernetes_heading);
}

}  // namespace cli
