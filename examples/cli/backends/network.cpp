#include "backends/network.hpp"

#include <roster/net/beast_transport.hpp>
#include <roster/net/probe.hpp>
#include <roster/ops/wait_for_servers.hpp>

#include "output/console.hpp"

namespace cli {

roster::net::any_transport make_transport() {
  return roster::net::any_transport{roster::net::beast_transport{}};
}

roster::result<std::vector<roster::net::probe_result>> probe(
    const std::vector<roster::address>& servers, roster::clock::duration timeout,
    const roster::context& ctx) {
  return roster::net::probe(servers, timeout, ctx);
}

roster::result<void> await_servers(const roster::cluster_spec& spec, const roster::context& ctx) {
  return roster::wait_for_servers(spec, ctx, [](const roster::wait_progress& now) {
    show_progress(now.ready, now.wanted, now.summary);
  });
}

}  // namespace cli
