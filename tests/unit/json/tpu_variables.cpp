#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <roster/doctor/basic_diagnose.hpp>
#include <roster/ops/find_self.hpp>
#include <roster/source/basic_tpu.hpp>
#include <roster/source/tpu_env.hpp>

#include "support/scratch.hpp"
#include "support/scripted_transport.hpp"
#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(tpu_variables)

using roster::errc;
using test::fails;
using test::must;
using test::show;
namespace net = roster::net;

auto listed(test::variables all) {
  return roster::tpu_env{}.resolve(test::with_env(std::move(all)));
}

test::scripted_transport nobody() {
  return test::scripted_transport{[](const net::request&) {
    return roster::error{errc::unreachable, "refused"};
  }};
}

BOOST_AUTO_TEST_CASE(the_coordinator_keeps_off_the_runtimes_port) {
  BOOST_TEST(must(must(listed({{"TPU_WORKER_HOSTNAMES", "a,b"}})).coordinator()) == "a:8482");
  const test::variables with_ports{{"TPU_PROCESS_ADDRESSES", "a:8476,b:8476"}};
  BOOST_TEST(show(listed(with_ports)) == "worker(0=a:8476 1=b:8476)");
  BOOST_TEST(must(must(listed(with_ports)).coordinator()) == "a:8482");

  const roster::tpu_env own_port{{{}, {7000}}};
  const auto chosen = own_port.resolve(test::with_env({{"TPU_WORKER_HOSTNAMES", "a,b"}}));
  BOOST_TEST(must(must(chosen).coordinator()) == "a:7000");
  BOOST_TEST(must(must(own_port.resolve(test::with_env(with_ports))).coordinator()) == "a:8482");
}

BOOST_AUTO_TEST_CASE(a_port_that_is_not_the_runtimes_serves_the_coordinator) {
  const auto coordinator = [](const char* name, const char* list, std::uint16_t port) {
    const roster::tpu_env source{{{}, {port}}};
    return must(must(source.resolve(test::with_env({{name, list}}))).coordinator());
  };
  BOOST_TEST(coordinator("TPU_NAME", "grpc://a:9000,grpc://b:9000", 8470) == "a:9000");
  BOOST_TEST(coordinator("TPU_NAME", "grpc://a:8470", 9000) == "a:8482");
  BOOST_TEST(coordinator("TPU_PROCESS_ADDRESSES", "a:8476", 8476) == "a:8482");
  BOOST_TEST(coordinator("TPU_PROCESS_ADDRESSES", "a:9000", 9000) == "a:8482");
}

BOOST_AUTO_TEST_CASE(a_name_beside_listed_hosts_is_not_looked_up) {
  const auto ctx = test::with_env(
      {{"TPU_NAME", "m-0"}, {"TPU_WORKER_HOSTNAMES", "m-0.m,m-0-1.m"}, {"TPU_WORKER_ID", "1"}});
  const auto transport = nobody();
  const roster::google::fixed_token token{"t"};
  BOOST_TEST(show(roster::basic_tpu{{}, transport, token}.resolve(ctx)) ==
             "worker(0=m-0.m:8470 1=m-0-1.m:8470) @worker:1");

  const roster::diagnose_tools tools{
      net::any_transport{transport}, roster::google::any_tokens{token},
      [](const std::vector<roster::address>& servers, auto, const auto&) {
        return std::vector<net::probe_result>(servers.size(), {net::probe_outcome::connected});
      }};
  roster::diagnose_options options;
  options.python = "no-such-python";
  const auto report = must(roster::basic_diagnose(options, tools, ctx));
  BOOST_TEST(report.ok());
  BOOST_TEST(report.tpu_ip.value_or("") == "m-0.m");
  BOOST_TEST(transport.sent().empty());

  for (const char* list : {"local", "localhost", "localhost:8476,127.0.0.1:8477", "None"}) {
    const auto no_hosts = test::with_env({{"TPU_NAME", "oak"}, {"TPU_PROCESS_ADDRESSES", list}});
    BOOST_TEST(must(roster::detail::choose_tpu({}, no_hosts)).needs_api(), list);
  }
}

BOOST_AUTO_TEST_CASE(an_entry_may_hold_name_port_and_address) {
  BOOST_TEST(show(listed({{"TPU_WORKER_HOSTNAMES",
                           "w-0:8471:10.0.0.2,w-1:8472:fd00::3,unknown:unknown:10.0.0.4,"
                           "[fd00::5]:1,fd00::6,grpc://w:2"}})) ==
             "worker(0=10.0.0.2:8471 1=[fd00::3]:8472 2=10.0.0.4:8470 3=[fd00::5]:1 "
             "4=[fd00::6]:8470 5=w:2)");
  fails(listed({{"TPU_WORKER_HOSTNAMES", "a,w-1:8471:"}}), errc::invalid_input, {"worker 1"});
  fails(listed({{"TPU_WORKER_HOSTNAMES", "w-0:junk:10.0.0.2"}}), errc::invalid_input, {"junk"});
}

BOOST_AUTO_TEST_CASE(a_file_of_addresses_goes_first_and_is_never_passed_over) {
  const test::scratch folder;
  test::variables all{{"TPU_PROCESS_ADDRESSES_PATH", folder.path("list")},
                      {"TPU_PROCESS_ADDRESSES", "other:1"}};
  fails(listed(all), errc::not_found, {"TPU_PROCESS_ADDRESSES_PATH", folder.path("list")});
  BOOST_TEST(listed(all).error().retryable());
  folder.write("list", " \n");
  fails(listed(all), errc::invalid_input, {"lists no workers"});
  folder.write("list", " a:8476,b:8476 \n");
  BOOST_TEST(show(listed(all)) == "worker(0=a:8476 1=b:8476)");
}

BOOST_AUTO_TEST_CASE(a_placeholder_is_no_host) {
  test::variables all{{"TPU_WORKER_HOSTNAMES", "WARNING: could not determine the hosts"},
                      {"TPU_WORKER_ID", "WARNING: could not determine the number"}};
  fails(listed(all), errc::absent);
  all["TPU_PROCESS_ADDRESSES"] = "local";
  BOOST_TEST(show(listed(all)) == "worker(0=localhost:8470)");
  all["TPU_WORKER_HOSTNAMES"] = "a,b";
  BOOST_TEST(show(listed(all)) == "worker(0=a:8470 1=b:8470)");
  for (const char* list : {"None", "null", "unknown", "a,None", "a,local", "a:1,None:1"}) {
    fails(listed({{"TPU_WORKER_HOSTNAMES", list}}), errc::invalid_input, {"placeholder"});
  }
}

BOOST_AUTO_TEST_CASE(a_pod_of_a_job_may_hold_two_workers) {
  const auto ctx = test::with_env(
      {{"TPU_WORKER_HOSTNAMES", "a,a,b,b"}, {"TPU_WORKER_ID", "2"}, {"JOB_COMPLETION_INDEX", "1"}});
  BOOST_TEST(show(roster::find_self(must(roster::tpu_env{}.resolve(ctx)),
                                    {{}, roster::os::machine{}}, ctx)) ==
             "worker(0=a:8470 1=a:8471 2=b:8470 3=b:8471) @worker:2");
}

BOOST_AUTO_TEST_CASE(the_metadata_server_is_spared_where_the_variables_say_so_and_suffice) {
  const auto asks = [](test::variables all) {
    all.insert({{"GCE_METADATA_HOST", "metadata.test"}, {"TPU_WORKER_HOSTNAMES", "a,b"}});
    const auto transport = nobody();
    must(roster::basic_tpu{{}, transport, roster::google::fixed_token{"t"}}.resolve(
        test::with_env(std::move(all))));
    return !transport.sent().empty();
  };
  BOOST_TEST(!asks({{"TPU_SKIP_MDS_QUERY", "true"}, {"TPU_WORKER_ID", "0"}}));
  BOOST_TEST(asks({{"TPU_WORKER_ID", "0"}}));
  BOOST_TEST(asks({{"TPU_SKIP_MDS_QUERY", "true"}}));
}

BOOST_AUTO_TEST_SUITE_END()
