#pragma once

#include <unistd.h>

#include <string>
#include <utility>

#include <roster/kube/client_options.hpp>
#include <roster/kube/detail/config.hpp>
#include <roster/net/detail/status.hpp>
#include <roster/os/read_file.hpp>

namespace roster::detail {

/// A program's standard output. A failure shows its standard error only: standard output holds
/// secrets.
inline result<std::string> output_of(const os::command& wanted, errc failure, const context& ctx) {
  auto ended = os::run(wanted, ctx);
  if (!ended) return ended.error();
  if (ended->ok()) return std::move(ended->out);
  return fail(failure, wanted.program, " ", ended->ending(), ": ",
              printable(std::string{trim(ended->err)}));
}

/// The namespace of the pod that this process is in, or empty.
inline std::string own_namespace(const kube::client_options& options, const context& ctx) {
  const auto listed = os::read_file(options.service_account_folder + "/namespace", ctx);
  return std::string{trim(listed ? *listed : ctx.env("POD_NAMESPACE").value_or(""))};
}

inline result<kube_config> in_cluster_config(const kube::client_options& options,
                                             const context& ctx) {
  const auto port = parse_port(ctx.env("KUBERNETES_SERVICE_PORT").value_or("443"));
  if (!port) return port.error().within("KUBERNETES_SERVICE_PORT");
  const auto server = parse_address(ctx.env("KUBERNETES_SERVICE_HOST").value_or(""), *port);
  if (!server) return server.error().within("KUBERNETES_SERVICE_HOST");
  kube_config config;
  config.server = "https://" + to_string(*server);
  config.namespace_name = own_namespace(options, ctx);
  config.tls.ca_file = options.service_account_folder + "/ca.crt";
  config.token_file = options.service_account_folder + "/token";
  return config;
}

inline result<kube_config> config_from_kubectl(const std::string& files,
                                               const kube::client_options& options,
                                               const context& ctx) {
  os::command view{"kubectl",
                   {"config", "view", "--minify", "--flatten", "--raw", "--output=json"},
                   {{"KUBECONFIG", files}}};
  if (!options.context.empty()) view.arguments.push_back("--context=" + options.context);
  const auto printed = output_of(view, errc::invalid_input, ctx);
  auto config = printed ? parse_kubeconfig(*printed, files) : printed.error();
  if (config) return config;
  const error& why = config.error();
  // The source is there, so a missing kubectl must not make first_of pass over it.
  return recoded(why, why.code() == errc::absent ? errc::unsupported : why.code())
      .within("reading the kubeconfig " + files);
}

inline result<kube_config> find_kube_config(const kube::client_options& options,
                                            const context& ctx) {
  if (!options.kubeconfig.empty() && ::access(options.kubeconfig.c_str(), R_OK) != 0) {
    return invalid(system_failure("read the kubeconfig", options.kubeconfig).message());
  }
  const std::string named =
      options.kubeconfig.empty() ? ctx.env("KUBECONFIG").value_or("") : options.kubeconfig;
  if (!named.empty()) return config_from_kubectl(named, options, ctx);

  const std::string token = options.service_account_folder + "/token";
  const bool in_pod = options.context.empty() && ctx.env("KUBERNETES_SERVICE_HOST");
  if (in_pod && ::access(token.c_str(), F_OK) == 0) return in_cluster_config(options, ctx);

  const std::string usual = ctx.env("HOME").value_or("~") + "/.kube/config";
  if (::access(usual.c_str(), F_OK) == 0) return config_from_kubectl(usual, options, ctx);
  if (in_pod) {
    return fail(errc::unauthenticated, "this pod has no ", token)
        .with_hint("set automountServiceAccountToken: true in its spec");
  }
  return fail(errc::absent, "no Kubernetes cluster is known: KUBECONFIG is not set, there is no ",
              usual, options.context.empty() ? ", and this is not a pod" : "");
}

}  // namespace roster::detail
