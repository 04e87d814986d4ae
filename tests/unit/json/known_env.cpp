#include <roster/source/known_env.hpp>

#include <utility>

#include <roster/source/detected.hpp>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(known_variables)

using roster::errc;
using test::fails;
using test::show;

auto detect(test::variables env) {
  return roster::detected{}.resolve(test::with_env(std::move(env)));
}

BOOST_AUTO_TEST_CASE(sources_are_tried_in_the_documented_order) {
  test::variables env{{"TF_CONFIG", R"({"cluster": {"worker": ["tf:1"]}})"},
                      {"CLUSTER_SPEC", R"({"cluster": {"workerpool1": ["vertex:1"]}})"},
                      {"TF_DIST_GRPC_SERVER_URLS", "grpc://dist:1"},
                      {"SM_HOSTS", R"(["sage"])"},
                      {"SLURM_JOB_ID", "7"},
                      {"SLURM_STEP_ID", "0"},
                      {"SLURM_STEP_NODELIST", "elm1"},
                      {"SLURM_STEP_NUM_TASKS", "1"},
                      {"SLURM_STEP_TASKS_PER_NODE", "1"},
                      {"SLURM_PROCID", "0"},
                      {"SLURM_LOCALID", "0"},
                      {"SLURM_NODEID", "0"},
                      {"SLURM_GTIDS", "0"}};
  for (const char* name : {"TF_CONFIG", "CLUSTER_SPEC", "TF_DIST_GRPC_SERVER_URLS", "SM_HOSTS"}) {
    BOOST_TEST(test::must(detect(env)).origin() == std::string{"the variable "} + name);
    env.erase(name);
  }
  BOOST_TEST(test::must(detect(env)).rank_variable() == "SLURM_PROCID");
}

BOOST_AUTO_TEST_CASE(a_broken_variable_is_reported_and_an_empty_one_passed_over) {
  fails(detect({{"TF_CONFIG", "{"}, {"SM_HOSTS", R"(["a"])"}}), errc::invalid_input, {"TF_CONFIG"});
  BOOST_TEST(show(detect({{"TF_CONFIG", "{}"}, {"SM_HOSTS", R"(["a"])"}})) == "worker(0=a:2222)");
  fails(detect({{"TF_DIST_GRPC_SERVER_URLS", "grpc://a:1 grpc//b:1"}}), errc::invalid_input,
        {"TF_DIST_GRPC_SERVER_URLS", "grpc//b:1"});
}

BOOST_AUTO_TEST_CASE(nothing_found_says_what_was_looked_for) {
  fails(detect({{"SLURM_JOB_ID", "77"}}), errc::absent,
        {"TF_CONFIG", "SLURM_STEP_NODELIST", "name a source"});
  fails(detect({{"OMPI_COMM_WORLD_RANK", "1"}, {"OMPI_COMM_WORLD_SIZE", "2"}}), errc::absent,
        {"Open MPI", "no list of hosts", "roster::file"});
}

BOOST_AUTO_TEST_CASE(sagemakers_order_is_kept) {
  const char* hosts = R"(["algo-1", "algo-10", "algo-2"])";
  BOOST_TEST(show(detect({{"SM_HOSTS", hosts}, {"SM_CURRENT_HOST", "algo-2"}})) ==
             "worker(0=algo-1:2222 1=algo-10:2222 2=algo-2:2222) @worker:2");
  fails(detect({{"SM_HOSTS", hosts}, {"SM_CURRENT_HOST", "algo-3"}}), errc::conflict, {"algo-3"});
}

BOOST_AUTO_TEST_CASE(vertex_pools_become_roles) {
  BOOST_TEST(show(detect({{"CLUSTER_SPEC", R"({"environment": "cloud", "job": "{\"a\": 1}",
      "cluster": {"workerpool0": ["c:1"], "workerpool1": ["a:1", "b:1"], "workerpool2": ["p:1"],
                  "workerpool3": ["e:1"]},
      "task": {"type": "workerpool1", "index": 1}})"}})) ==
             "chief(0=c:1) evaluator(0=e:1) ps(0=p:1) worker(0=a:1 1=b:1) @worker:1");
  fails(detect({{"CLUSTER_SPEC", R"({"clusterSpec": {"worker": ["a:1"]}})"}}), errc::invalid_input,
        {"CLUSTER_SPEC"});
}

BOOST_AUTO_TEST_SUITE_END()
