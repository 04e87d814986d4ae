#include "backends/clouds.hpp"

#include <utility>

#include <roster/doctor/detail/diagnosis.hpp>
#include <roster/google/default_credentials.hpp>
#include <roster/source/basic_gce.hpp>
#include <roster/source/basic_kubernetes.hpp>

#include "backends/network.hpp"

namespace cli {

roster::google::any_tokens make_credentials() {
  return roster::google::any_tokens{roster::google::default_credentials{}};
}

roster::any_policy make_gce(roster::gce_options options) {
  return roster::basic_gce{std::move(options), make_transport(), make_credentials()};
}

roster::any_policy make_kubernetes(roster::kubernetes_options options) {
  return roster::basic_kubernetes{std::move(options), make_transport()};
}

roster::result<roster::diagnostics_report> diagnose_cluster(const roster::diagnose_options& options,
                                                            const roster::context& ctx) {
  // `basic_diagnose` would compile every source that can be detected here once more.
  const roster::diagnose_tools tools{make_transport(), make_credentials(), probe};
  return roster::detail::diagnosis{options, tools, ctx}.run();
}

}  // namespace cli
