// The calls that need Beast. They are only type-checked, which spares a minute of compiling.

#include <type_traits>
#include <vector>

#include <roster/ops/diagnose.hpp>
#include <roster/ops/wait_for_servers.hpp>
#include <roster/source/gce.hpp>
#include <roster/source/kubernetes.hpp>
#include <roster/source/tpu.hpp>

namespace ca26d69_net_tier {

using roster::result;
using found = result<roster::resolution>;

static_assert(std::is_same_v<decltype(roster::gce{}.resolve({})), found>);
static_assert(std::is_same_v<decltype(roster::gce{{"p", "z", "g"}}.resolve({})), found>);
static_assert(std::is_same_v<decltype(roster::tpu{{"p", "z", "oak"}}.resolve({})), found>);
static_assert(std::is_same_v<decltype(roster::kubernetes{{"app=a"}}.resolve({})), found>);
static_assert(std::is_same_v<decltype(roster::diagnose()), result<roster::diagnostics_report>>);
static_assert(std::is_same_v<decltype(roster::wait_for_servers({}, {}, {})), result<void>>);
static_assert(std::is_same_v<decltype(roster::net::probe({{"oak", 70}}, {})),
                             result<std::vector<roster::net::probe_result>>>);
static_assert(std::is_same_v<decltype(roster::net::beast_transport{}.send({"GET", "https://oak/"})),
                             result<roster::net::response>>);
static_assert(roster::google::is_token_source_v<roster::google::default_credentials>);
static_assert(roster::google::is_token_source_v<roster::google::credentials_file>);

}  // namespace ca26d69_net_tier
