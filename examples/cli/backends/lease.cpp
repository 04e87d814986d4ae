#include "backends/lease.hpp"

#include <string_view>

#include <roster/run/basic_etcd_lease.hpp>
#include <roster/run/basic_kubernetes_lease.hpp>

#include "backends/network.hpp"
#include "text.hpp"

namespace cli {
namespace {

// The text is not repeated, since a URL may hold a password.
roster::error malformed_lease(const roster::error& cause) {
  return cause.with_hint("the forms are k8s:[NAMESPACE/]NAME and etcd:http[s]://HOST:PORT[/KEY]");
}

}  // namespace

roster::result<roster::any_lease> make_lease(const std::string& text, const std::string& run_id,
                                             const source_flags& flags) {
  std::string_view rest = text;
  const auto engine = take_prefix(rest, ':');
  if (engine == "k8s") {
    const roster::kubernetes_lease_options options{std::string{rest}, flags.kube};
    if (auto sound = roster::detail::check_lease_options(options); !sound)
      return malformed_lease(sound.error());
    return roster::any_lease{roster::basic_kubernetes_lease{options, make_transport()}};
  }
  if (engine == "etcd") {
    const roster::etcd_lease_options options{std::string{rest}, run_id};
    if (auto sound = roster::detail::check_lease_options(options); !sound)
      return malformed_lease(sound.error());
    return roster::any_lease{roster::basic_etcd_lease{options, make_transport()}};
  }
  return malformed_lease(invalid("it must begin with k8s: or etcd:"));
}

}  // namespace cli
