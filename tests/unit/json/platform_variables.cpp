// What platforms and users have set before roster sets a job's variables.

#include <cstdint>
#include <string>
#include <utility>

#include <roster/ops/check.hpp>
#include <roster/ops/info.hpp>
#include <roster/ops/job_variables.hpp>
#include <roster/source/detected.hpp>
#include <roster/source/merge.hpp>

#include "support/reading.hpp"

BOOST_AUTO_TEST_SUITE(platform_variables)

using roster::errc;
using test::has;
using test::must;

struct started {
  started(const roster::resolution& found, test::variables before,
          const roster::variable_options& options = {}) {
    const roster::context ctx = test::noting(warnings, std::move(before));
    for (const auto& [name, value] : must(roster::job_variables(found, options, ctx))) {
      if (value) set[name] = *value;
    }
  }
  std::string warnings;
  test::variables set;
};

roster::resolution as_task(const char* hosts, std::int32_t index) {
  auto found = must(roster::format::hosts{}.read(hosts));
  found.set_self({"worker", index});
  return found;
}

BOOST_AUTO_TEST_CASE(a_replaced_coordinator_gets_a_warning) {
  const auto found = as_task("n3\nn4", 1);
  const test::variables users{{"MASTER_ADDR", "n3.fast.example.org"}, {"MASTER_PORT", "29500"}};
  started replaced{found, users};
  BOOST_TEST(replaced.set["MASTER_ADDR"] == "n3");
  for (const char* word :
       {"\"n3.fast.example.org\"", "\"n3\"", "master_addr", "29500", "master_port"}) {
    BOOST_TEST(has(replaced.warnings, word), word);
  }
  started kept{found, users, {29500, 1, "n3.fast.example.org"}};
  BOOST_TEST(kept.set["PET_MASTER_ADDR"] == "n3.fast.example.org");
  BOOST_TEST(kept.set["JAX_COORDINATOR_ADDRESS"] == "n3.fast.example.org:29500");
  BOOST_TEST(kept.warnings == "");

  BOOST_TEST(has(started(found, {{"PET_MASTER_ADDR", "ash"}}).warnings, "PET_MASTER_ADDR"));
  BOOST_TEST(has(started(found, {{"JAX_COORDINATOR_ADDRESS", "ash:1"}}).warnings, "ash:1"));
  BOOST_TEST(
      started(found, {{"MASTER_ADDR", "N3"}, {"MASTER_PORT", "tcp://10.0.0.1:80"}}).warnings == "");
  BOOST_TEST(started(found, {{"MASTER_ADDR", "ash"}, {"TORCHELASTIC_RUN_ID", "none"}}).warnings ==
             "");
  test::fails(roster::job_variables(found, {{}, 1, "ash:1"}), errc::invalid_input, {"port"});
}

BOOST_AUTO_TEST_CASE(nodes_that_share_a_host_get_a_warning) {
  const auto found = as_task("oak\noak\nfir\nfir", 2);
  BOOST_TEST(has(started(found, {{"TF_CONFIG", "{}"}}).warnings, "PET_NNODES is 4"));
  BOOST_TEST(started(found, {}, {{}, 2}).warnings == "");
  BOOST_TEST(started(found, {{"PMI_RANK", "2"}, {"PMI_SIZE", "4"}}).warnings == "");
}

BOOST_AUTO_TEST_CASE(a_launchers_processes_make_whole_nodes) {
  const test::variables torchrun{{"RANK", "3"}, {"WORLD_SIZE", "4"}, {"LOCAL_WORLD_SIZE", "2"}};
  started own{must(roster::find_self(as_task("oak\nfir", 1), {}, test::with_env(torchrun))),
              torchrun};
  BOOST_TEST(own.set["RANK"] + own.set["WORLD_SIZE"] + own.set["LOCAL_RANK"] == "341");
  BOOST_TEST(own.set["PET_NODE_RANK"] + own.set["PET_NNODES"] == "12");
}

BOOST_AUTO_TEST_CASE(gloo_gets_an_interface_unless_the_user_chose_one) {
  const roster::variable_options options{{}, 1, {}, "eth1"};
  BOOST_TEST(started(as_task("oak", 0), {}, options).set["GLOO_SOCKET_IFNAME"] == "eth1");
  BOOST_TEST(started(as_task("oak", 0), {{"GLOO_SOCKET_IFNAME", "ib0"}}, options)
                 .set.count("GLOO_SOCKET_IFNAME") == 0U);
}

BOOST_AUTO_TEST_CASE(a_dynamic_worker_keeps_its_tf_config_and_has_no_rank) {
  for (
      const std::string config : {
          R"({"cluster": {"worker": {"2": "oak:1"}, "ps": ["elm:1"]}, "task": {"type": "worker", "index": 2}})",
          R"({"cluster": {"worker": {"0": "oak:1"}, "ps": ["elm:1"]}, "task": {"type": "worker", "index": 0}})",
          R"({"sparseCluster":{"worker":{"2":"oak:1"},"ps":[]},"task":{"type":"worker","index":2}})",
          R"({"sparseCluster":{"worker":{},"ps":["elm:1"]},"task":{"type":"ps","index":0}})",
      }) {
    const test::variables before{{"TF_CONFIG", config}};
    const auto found = must(roster::detected{}.resolve(test::with_env(before)));
    BOOST_TEST(roster::check_cluster(found, {}, test::with_env(before)).empty());
    BOOST_TEST(!found.rank().has_value());
    started own{found, before};
    BOOST_TEST(own.set["TF_CONFIG"] == config);
    BOOST_TEST(own.set.count("RANK") + own.set.count("WORLD_SIZE") == 0U);
  }
  const auto gap = test::with_env(
      {{"TF_CONFIG",
        R"({"cluster": {"worker": {"0": "a:1", "2": "b:1"}}, "task": {"type": "worker", "index": 2}})"}});
  BOOST_TEST(roster::check_cluster(must(roster::detected{}.resolve(gap)), {}, gap).size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_stated_rpc_layer_is_kept) {
  const std::string config = R"({"cluster":{"worker":["oak:1"]},"rpc_layer":"grpc"})";
  const auto ctx =
      test::with_env({{"TF_CONFIG", config}, {"TF_DIST_GRPC_SERVER_URLS", "grpc://fir:1"}});
  BOOST_TEST(roster::encode_tf_config(must(roster::tf_config{}.resolve(ctx))) == config);
  const roster::env<roster::format::grpc_urls> urls{"TF_DIST_GRPC_SERVER_URLS"};
  BOOST_TEST(!has(roster::encode_tf_config(must(urls.resolve(ctx))), "rpc_layer"));
  BOOST_TEST(
      has(roster::encode_tf_config(must(roster::merge{urls, roster::tf_config{}}.resolve(ctx))),
          "rpc_layer"));
}

BOOST_AUTO_TEST_CASE(only_sagemakers_training_groups_are_members) {
  test::variables job{{"SM_HOSTS", R"(["algo-1","algo-2","algo-3"])"},
                      {"SM_CURRENT_HOST", "algo-3"},
                      {"SM_IS_HETERO", "true"},
                      {"SM_DISTRIBUTION_INSTANCE_GROUPS", R"(["gpu"])"},
                      {"SM_INSTANCE_GROUPS_DICT",
                       R"({"data":{"hosts":["algo-1"]},"gpu":{"hosts":["algo-2","algo-3"]}})"}};
  const auto resolve = [&job] { return roster::detected{}.resolve(test::with_env(job)); };
  BOOST_TEST(test::show(resolve()) == "worker(0=algo-2:2222 1=algo-3:2222) @worker:1");
  job["SM_CURRENT_HOST"] = "algo-1";
  test::fails(roster::find_self(must(resolve())), errc::not_found, {"algo-1", "none of"});
  job["SM_DISTRIBUTION_INSTANCE_GROUPS"] = R"(["data","gpu"])";
  job["SM_INSTANCE_GROUPS"] = R"(["gpu","data"])";
  BOOST_TEST(test::brief(resolve()) == "algo-2 algo-3 algo-1");
  job["SM_DISTRIBUTION_INSTANCE_GROUPS"] = "[]";
  BOOST_TEST(test::brief(resolve()) == "algo-1 algo-2 algo-3");
  job["SM_DISTRIBUTION_INSTANCE_GROUPS"] = R"(["tpu"])";
  test::fails(resolve(), errc::conflict, {"\"tpu\""});
}

BOOST_AUTO_TEST_CASE(batch_schedulers_are_detected_last) {
  test::variables all{{"SKYPILOT_NODE_IPS", "10.0.0.2"}};
  const auto chosen = [&all] {
    return test::brief(roster::detected{}.resolve(test::with_env(all)));
  };
  BOOST_TEST(chosen() == "10.0.0.2");
  all["LSB_MCPU_HOSTS"] = "oak 1";
  BOOST_TEST(chosen() == "oak");
  all["TPU_WORKER_HOSTNAMES"] = "fir";
  BOOST_TEST(chosen() == "fir:8470");
}

BOOST_AUTO_TEST_CASE(info_has_null_for_what_is_unknown) {
  auto found = must(roster::format::hosts{}.read("name,ip,status\noak,10.0.0.2,UP\nfir,,DOWN"));
  const std::string rest =
      R"("world_size":1,"coordinator":"10.0.0.2:2222","fingerprint":")" + found.fingerprint() +
      R"(","origin":null,"members":[{"rank":0,"job":"worker","index":0,"address":"10.0.0.2:2222","name":"oak","zone":null,"topology":null}],"pending":[{"name":"fir","state":"DOWN"}]})";
  const std::string cluster = R"({"cluster":{"worker":["10.0.0.2:2222"]},)";
  BOOST_TEST(must(roster::encode_info(found)) ==
             cluster + R"("task":null,"rank":null,"local_rank":null,)" + rest);
  found.set_self({"worker", 0});
  BOOST_TEST(must(roster::encode_info(found)) ==
             cluster + R"("task":{"type":"worker","index":0},"rank":0,"local_rank":0,)" + rest);
  BOOST_TEST(has(must(roster::encode_info({})), R"("coordinator":null)"));
}

BOOST_AUTO_TEST_SUITE_END()
