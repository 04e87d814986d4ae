#include "support/conformance.hpp"

#include <filesystem>
#include <string>
#include <vector>

#include <roster/source/kubernetes.hpp>
#include <roster/source/tpu.hpp>

#include "support/cloud.hpp"
#include "support/scratch.hpp"

BOOST_AUTO_TEST_SUITE(cloud_policies)

using test::trial;

// A source behind the emulator. `Source::ask()` makes the trial.
template <class Source>
struct behind_the_emulator {
  trial with_fault(const std::string& fault) {
    cloud.fault(R"("count": -1, )" + fault);
    return whole();
  }
  trial whole() { return static_cast<Source*>(this)->ask(); }
  trial broken() {
    return with_fault(R"("path": "projects|namespaces", "status": 200, "body": "<html>")");
  }
  trial stalled() { return with_fault(R"("path": "projects|namespaces", "action": "stall")"); }
  static std::vector<std::string> addresses() { return {"10.0.0.2:70", "10.0.0.3:70"}; }

  test::cloud cloud{R"({"vms": [{"name": "w-{n}", "count": 2, "ip": "10.0.0.2", "group": "g"}],
    "tpus": [{"name": "oak", "node": {"networkEndpoints": [{"ipAddress": "10.0.0.2"}, {"ipAddress": "10.0.0.3"}]}}]})"};
};

struct gce_source : behind_the_emulator<gce_source> {
  trial ask() {
    cloud.options.port = 70;
    return {roster::gce{cloud.options}, test::with_env(cloud.env)};
  }
  static trial absent() { return {roster::gce{}, test::with_env()}; }
  trial partial() { return with_fault(R"("path": "instances/w-1", "status": 400)"); }
};
ROSTER_TEST_POLICY(gce_source)

struct tpu_source : behind_the_emulator<tpu_source> {
  trial ask() const {
    return {roster::tpu{{"demo-project", "us-central1-a", "oak", 70}}, test::with_env(cloud.env)};
  }
  static trial absent() { return {roster::tpu{}, test::with_env()}; }
  trial partial() {
    cloud.apply(
        R"({"tpus": [{"name": "oak", "node": {"networkEndpoints": [{"ipAddress": "10.0.0.2"}, {}]}}]})");
    return ask();
  }
};
ROSTER_TEST_POLICY(tpu_source)

struct kubernetes_source : behind_the_emulator<kubernetes_source> {
  // The emulator has no pods, so two scripted replies are the pages of a list.
  kubernetes_source() {
    account.write("token", "pod-token");
    std::filesystem::copy_file(cloud.ca_file(), account.path("ca.crt"));
    cloud.apply(R"({"faults": [
      {"path": "pods.*continue=next", "count": -1, "status": 200, "body": {"items": [
        {"metadata": {"name": "w-1"}, "status": {"podIP": "10.0.0.3"}}]}},
      {"path": "pods", "count": -1, "status": 200, "body": {"metadata": {"continue": "next"}, "items": [
        {"metadata": {"name": "w-0"}, "status": {"podIP": "10.0.0.2"}}]}}]})");
  }

  roster::kubernetes policy() const {
    roster::kubernetes_options options{"app=train", "worker", {}, {70}};
    options.client.service_account_folder = account.root();
    return roster::kubernetes{options};
  }
  trial ask() const {
    const std::string url = cloud.https_url();
    return {policy(),
            test::with_env({{"KUBERNETES_SERVICE_HOST", "127.0.0.1"},
                            {"KUBERNETES_SERVICE_PORT", url.substr(url.rfind(':') + 1)}})};
  }
  trial absent() const { return {policy(), test::with_env({{"HOME", account.root()}})}; }
  trial partial() {
    cloud.apply(R"({"clear_faults": true, "faults": [{"path": "pods.*continue=next", "status": 403},
      {"path": "pods", "status": 200, "body": {"metadata": {"continue": "next"}, "items": [
        {"metadata": {"name": "w-0"}, "status": {"podIP": "10.0.0.2"}}]}}]})");
    return ask();
  }

  test::scratch account;
};
ROSTER_TEST_POLICY(kubernetes_source)

BOOST_AUTO_TEST_SUITE_END()
