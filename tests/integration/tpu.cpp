#include <roster/source/tpu.hpp>

#include <roster/doctor/diagnose.hpp>
#include <roster/ops/wait_for.hpp>

#include "support/cloud.hpp"

BOOST_AUTO_TEST_SUITE(tpu_nodes)

BOOST_AUTO_TEST_CASE(a_new_node_is_waited_for_through_a_fault) {
  test::cloud cloud{R"({"vms": [{"name": "home"}], "self": "home",
    "tpus": [{"name": "oak", "node": {"state": "CREATING"}}],
    "faults": [{"path": "nodes/oak", "nth": 2, "status": 503, "after": {"tpus": [{"name": "oak",
      "node": {"state": "READY", "networkEndpoints": [{"ipAddress": "10.0.0.9"}]}}]}}]})"};
  roster::resolver source{roster::tpu{{{}, {}, "oak"}}};
  test::fails(source.resolve(cloud.ctx()), roster::errc::not_ready, {"CREATING"});
  BOOST_TEST(test::show(roster::wait_for(source, 1, cloud.ctx())) == "worker(0=10.0.0.9:8470)");
}

BOOST_AUTO_TEST_CASE(diagnose_connects_to_what_is_detected) {
  test::cloud cloud{R"({"vms": [{"name": "home"}], "self": "home"})"};
  cloud.env["TPU_NAME"] = "grpc://" + cloud.host();
  roster::diagnose_options options;
  options.python = "no-such-python";
  const auto report = test::must(roster::diagnose(options, cloud.ctx()));
  BOOST_TEST(report.ok());
  BOOST_TEST(report.gce_vm_name.value_or("") == "home");
  BOOST_TEST(report.connected_to_tpu.value_or(false));
  BOOST_TEST(report.connections.size() == 1U);
}

BOOST_AUTO_TEST_SUITE_END()
