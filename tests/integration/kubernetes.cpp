#include <roster/source/kubernetes.hpp>

#include <filesystem>
#include <string>

#include "support/cloud.hpp"
#include "support/scratch.hpp"

// The policy over its own transport. tests/interop has the real API server.
BOOST_AUTO_TEST_SUITE(kubernetes_over_beast)

BOOST_AUTO_TEST_CASE(a_pod_lists_its_peers_with_its_own_token_and_authority) {
  test::cloud server;
  server.fault(R"("path": "/namespaces/lab/pods", "status": 200, "body": {"items": [
    {"metadata": {"name": "w-0"}, "status": {"phase": "Running", "podIP": "10.0.0.7"}}]})");
  const test::scratch account;
  account.write("token", "pod-token");
  account.write("namespace", "lab");
  std::filesystem::copy_file(server.ca_file(), account.path("ca.crt"));

  roster::kubernetes_options options{"app=train"};
  options.client.service_account_folder = account.root();
  const std::string url = server.https_url();
  const auto ctx = test::with_env({{"KUBERNETES_SERVICE_HOST", "127.0.0.1"},
                                   {"KUBERNETES_SERVICE_PORT", url.substr(url.rfind(':') + 1)}});
  BOOST_TEST(test::show(roster::kubernetes{options}.resolve(ctx)) == "worker(0=10.0.0.7:2222)");
  BOOST_TEST(server.requests().at(0).at("headers").at("authorization") == "Bearer pod-token");
}

BOOST_AUTO_TEST_SUITE_END()
