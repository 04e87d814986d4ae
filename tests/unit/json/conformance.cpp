#include "support/conformance.hpp"

#include <roster/source/detected.hpp>
#include <roster/source/known_env.hpp>

BOOST_AUTO_TEST_SUITE(json_policies)

using test::trial;

struct tf_config_source : test::from_variables<tf_config_source> {
  static auto policy() { return roster::tf_config{}; }
  static trial whole() {
    return with({{"TF_CONFIG", R"({"cluster": {"worker": ["oak:70", "fir:70"]}})"}});
  }
  static trial broken() { return with({{"TF_CONFIG", R"({"cluster": )"}}); }
  static trial partial() {
    return with({{"TF_CONFIG", R"({"cluster": {"worker": ["oak:70", 7]}})"}});
  }
};
ROSTER_TEST_POLICY(tf_config_source)

struct vertex_ai_source : test::from_variables<vertex_ai_source> {
  static auto policy() { return roster::vertex_ai{}; }
  static trial whole() {
    return with({{"CLUSTER_SPEC",
                  R"({"cluster": {"workerpool0": ["oak:70"], "workerpool1": ["fir:70"]}})"}});
  }
  static trial broken() { return with({{"CLUSTER_SPEC", R"([)"}}); }
  static trial partial() {
    return with(
        {{"CLUSTER_SPEC", R"({"cluster": {"workerpool0": ["oak:70"], "workerpool1": [""]}})"}});
  }
};
ROSTER_TEST_POLICY(vertex_ai_source)

struct sagemaker_source : test::from_variables<sagemaker_source> {
  static auto policy() { return roster::sagemaker{{{}, {70}}}; }
  static trial whole() { return with({{"SM_HOSTS", R"(["oak", "fir"])"}}); }
  static trial broken() { return with({{"SM_HOSTS", R"({)"}}); }
  static trial partial() { return with({{"SM_HOSTS", R"(["oak", null])"}}); }
};
ROSTER_TEST_POLICY(sagemaker_source)

struct known_env_source : test::from_variables<known_env_source> {
  static auto policy() { return roster::known_env{}; }
  static trial whole() {
    return with({{"TF_DIST_GRPC_SERVER_URLS", R"(grpc://oak:70 grpc://fir:70)"}});
  }
  static trial broken() { return with({{"TF_DIST_GRPC_SERVER_URLS", R"(,)"}}); }
  static trial partial() { return with({{"TF_DIST_GRPC_SERVER_URLS", R"(grpc://oak:70 fir)"}}); }
};
ROSTER_TEST_POLICY(known_env_source)

struct detected_source : test::from_variables<detected_source> {
  static auto policy() { return roster::detected{}; }
  static trial whole() { return with({{"TPU_WORKER_HOSTNAMES", "oak:70,fir:70"}}); }
  static trial broken() {
    return with({{"TF_CONFIG", "{"}, {"TPU_WORKER_HOSTNAMES", "oak:70,fir:70"}});
  }
  static trial partial() { return with({{"TPU_WORKER_HOSTNAMES", "oak:70,fir:x"}}); }
};
ROSTER_TEST_POLICY(detected_source)

BOOST_AUTO_TEST_SUITE_END()
