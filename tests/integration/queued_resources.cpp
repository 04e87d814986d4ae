#include <roster/source/tpu.hpp>

#include <roster/ops/wait_for.hpp>

#include "support/cloud.hpp"

BOOST_AUTO_TEST_SUITE(queued_resources)

using roster::errc;

struct queue : test::cloud {
  queue()
      : cloud{R"({"page_cap": 1, "queued_resources": [
          {"name": "ended", "state": "FAILED", "node_spec": {"nodeId": "oak"}},
          {"name": "gone", "state": "SUSPENDED", "node_spec": {"nodeId": "fir"}},
          {"name": "many", "state": "ACCEPTED", "node_spec": {"multisliceParams": {"nodeCount": 2}}},
          {"name": "more", "state": "PROVISIONING",
           "node_spec": {"multisliceParams": {"nodeCount": 2, "nodeIdPrefix": "elm"}}},
          {"name": "new", "state": "WAITING_FOR_RESOURCES", "node_spec": {"nodeId": "oak"}}]})"} {}

  static roster::tpu named(const char* name) {
    return roster::tpu{{"demo-project", "us-central1-a", name}};
  }
};

BOOST_AUTO_TEST_CASE(a_missing_node_may_yet_come_only_if_a_live_request_names_it) {
  queue google;
  const auto look = [&google](const char* name) {
    return queue::named(name).resolve(google.ctx());
  };
  test::fails(look("oak"), errc::not_ready, {"new, is WAITING_FOR_RESOURCES"});
  test::fails(look("many-1"), errc::not_ready, {"ACCEPTED"});
  test::fails(look("elm-0"), errc::not_ready, {"PROVISIONING"});
  test::fails(look("fir"), errc::not_found, {"gone, is SUSPENDED"});
  test::fails(look("new"), errc::not_found, {"new is a queued resource", "asks for: oak"});
  test::fails(look("more"), errc::not_found, {"elm-0 to elm-1"});
  for (const char* name : {"many-2", "more-0", "ash"}) {
    test::fails(look(name), errc::not_found, {"the TPUs in"});
  }
  google.apply(R"({"denied": ["tpu.nodes.list"]})");
  test::fails(look("oak"), errc::not_found, {"cannot be listed"});
}

BOOST_AUTO_TEST_CASE(a_wait_lasts_until_the_node_is_made) {
  queue google;
  google.fault(R"("path": "nodes/oak", "nth": 3, "before": {"tpus": [{"name": "oak",
      "node": {"networkEndpoints": [{"ipAddress": "10.0.0.9"}]}}]})");
  roster::resolver source{queue::named("oak")};
  roster::wait_options options{{roster::quorum::all()}};
  options.interval = std::chrono::milliseconds{1};
  BOOST_TEST(test::show(roster::wait_for(source, options, google.ctx())) ==
             "worker(0=10.0.0.9:8470)");
}

BOOST_AUTO_TEST_SUITE_END()
