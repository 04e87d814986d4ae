#include <string>
#include <utility>
#include <vector>

#include <roster/doctor/basic_diagnose.hpp>
#include <roster/source/basic_tpu.hpp>
#include <roster/source/tpu_env.hpp>

#include "support/scripted_transport.hpp"
#include "support/test.hpp"

// Google's real addresses appear here as strings: the scripted transport dials nothing.
BOOST_AUTO_TEST_SUITE(tpu_over_a_users_transport)

using roster::errc;
using test::fails;
using test::must;
using test::scripted_transport;
using test::show;
namespace net = roster::net;
namespace google = roster::google;

scripted_transport answering(const std::string& fields) {
  return scripted_transport{[fields](const net::request&) {
    return net::response{200, R"({"name": "oak", )" + fields + "}"};
  }};
}

scripted_transport with_workers(const std::string& workers) {
  return answering(R"("state": "READY", "networkEndpoints": [)" + workers + "]");
}

auto resolve(const scripted_transport& transport, std::string name = "oak") {
  return roster::basic_tpu{{"p", "z-a", std::move(name)}, transport, google::fixed_token{"t"}}
      .resolve(test::with_env());
}

auto from_variables(test::variables all) {
  return roster::tpu_env{}.resolve(test::with_env(std::move(all)));
}

BOOST_AUTO_TEST_CASE(asks_version_2_once) {
  const auto transport = with_workers(R"({"ipAddress": "10.0.0.9", "port": 1},
                                         {"ipAddress": "10.0.0.10", "port": 0})");
  BOOST_TEST(show(resolve(transport)) == "worker(0=10.0.0.9:1 1=10.0.0.10:8470)");
  BOOST_TEST_REQUIRE(transport.sent().size() == 1U);
  BOOST_TEST(transport.sent()[0].url ==
             "https://tpu.googleapis.com/v2/projects/p/locations/z-a/nodes/oak?prettyPrint=false");
}

BOOST_AUTO_TEST_CASE(a_name_cannot_change_the_url) {
  const auto transport = with_workers("");
  for (const char* name : {"..", "a/b", "a?b", "oak:8470"}) {
    fails(resolve(transport, name), errc::invalid_input, {name});
  }
  BOOST_TEST(transport.sent().empty());
}

BOOST_AUTO_TEST_CASE(a_node_is_whole_or_an_error) {
  fails(resolve(with_workers("")), errc::not_ready, {"no workers"});
  fails(resolve(with_workers(R"({"ipAddress": "10.0.0.9"}, {})")), errc::not_ready, {"worker 1"});
  fails(resolve(with_workers(R"({"ipAddress": "a,b"})")), errc::invalid_input, {"worker 0"});
  fails(resolve(answering(R"("state": "REPAIRING", "health": "TIMEOUT")")), errc::not_ready,
        {"REPAIRING", "TIMEOUT"});
}

BOOST_AUTO_TEST_CASE(variables_have_an_order) {
  test::variables all{{"TPU_NAME", "oak"}};
  fails(from_variables(all), errc::absent);
  all["TPU_WORKER_HOSTNAMES"] = " d, c,\n";
  all["TPU_WORKER_ID"] = "1";
  BOOST_TEST(show(from_variables(all)) == "worker(0=d:8470 1=c:8470) @worker:1");
  all["TPU_PROCESS_ADDRESSES"] = "c:1,c:2";
  BOOST_TEST(show(from_variables(all)) == "worker(0=c:1 1=c:2) @worker:1");
  all["TPU_NAME"] = "grpc://b";
  BOOST_TEST(show(from_variables(all)) == "worker(0=b:8470)");
  all["KUBE_GOOGLE_CLOUD_TPU_ENDPOINTS"] = "grpc://a:1";
  BOOST_TEST(show(from_variables(all)) == "worker(0=a:1)");
}

BOOST_AUTO_TEST_CASE(what_would_give_a_wrong_rank_is_refused) {
  const auto refused = [](test::variables all, std::string_view words) {
    all.emplace("TPU_WORKER_HOSTNAMES", "a,b");
    fails(from_variables(all), errc::invalid_input, {words});
  };
  refused({{"TPU_WORKER_HOSTNAMES", "a,,b"}}, "worker 1");
  refused({{"TPU_WORKER_ID", "2"}}, "from 0 to 1");
  refused({{"MEGASCALE_NUM_SLICES", "0"}}, "MEGASCALE_NUM_SLICES");
  refused({{"MEGASCALE_NUM_SLICES", "2147483647"}}, "MEGASCALE_NUM_SLICES");
  refused({{"MEGASCALE_NUM_SLICES", "2"}}, "MEGASCALE_SLICE_ID");
  refused({{"MEGASCALE_NUM_SLICES", "2"}, {"MEGASCALE_SLICE_ID", "2"}}, "MEGASCALE_SLICE_ID");
}

BOOST_AUTO_TEST_CASE(variables_override_the_metadata) {
  const roster::detail::tpu_attributes vm{
      "n:1:10.0.0.2,fir,fd00::1\n", "2\n",
      "MEGASCALE_NUM_SLICES: '4'\r\nMEGASCALE_SLICE_ID: '3'\r\nMEGASCALE_COORDINATOR_ADDRESS: ''"};
  const auto read = [&vm](test::variables all) {
    return must(roster::detail::read_vm_workers(vm, "worker", 1, test::with_env(std::move(all))));
  };
  BOOST_TEST(show(read({}).spec()) == "worker(0=10.0.0.2:1 1=fir:1 2=[fd00::1]:1)");
  BOOST_TEST(must(read({}).rank()) == 11);
  fails(read({}).coordinator(), errc::absent);
  const auto first = read({{"MEGASCALE_SLICE_ID", "0"}});
  BOOST_TEST(must(first.rank()) == 2);
  BOOST_TEST(must(first.world_size()) == 12);
  BOOST_TEST(must(first.coordinator()) == "10.0.0.2:8482");
}

BOOST_AUTO_TEST_CASE(the_report_is_a_value) {
  const roster::diagnose_tools tools{
      net::any_transport{with_workers(R"({"ipAddress": "10.0.0.9"})")},
      google::any_tokens{google::fixed_token{"t"}},
      [](const std::vector<roster::address>& servers, auto, const auto&) {
        return std::vector<net::probe_result>(servers.size(), {net::probe_outcome::unreachable});
      }};
  roster::diagnose_options options{{"p", "z-a", "oak"}};
  options.python = "no-such-python";
  const auto report = must(roster::basic_diagnose(options, tools, test::with_env()));
  std::string statuses;
  for (const auto& each : report.checks) statuses += to_string(each.status).front();
  BOOST_TEST(statuses == "sppsfsss");
  BOOST_TEST(!report.ok());
  BOOST_TEST(to_string(report.connections.at(0).server) == "10.0.0.9:8470");

  const roster::cancellation stop;
  stop.cancel();
  fails(roster::basic_diagnose(options, tools, test::with_env().with_cancellation(stop)),
        errc::cancelled);
}

BOOST_AUTO_TEST_SUITE_END()
