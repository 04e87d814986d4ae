// Calls of the release's functions, through its header paths and with options in plain braces.

#include <chrono>
#include <string>
#include <vector>

#include <roster/format/any.hpp>
#include <roster/format/job_sizes.hpp>
#include <roster/format/script_template.hpp>
#include <roster/format/server_def.hpp>
#include <roster/format/slurm_lists.hpp>
#include <roster/ops/basic_diagnose.hpp>
#include <roster/ops/changes.hpp>
#include <roster/ops/check.hpp>
#include <roster/ops/detected.hpp>
#include <roster/ops/job_variables.hpp>
#include <roster/ops/report_json.hpp>
#include <roster/ops/tasks_per_host.hpp>
#include <roster/ops/world_size.hpp>
#include <roster/source/basic_gce.hpp>
#include <roster/source/basic_kubernetes.hpp>
#include <roster/source/basic_tpu.hpp>
#include <roster/source/dns.hpp>
#include <roster/source/static_list.hpp>

#include "support/scratch.hpp"
#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(ca26d69_calls)

using namespace std::chrono_literals;
using roster::errc;
using test::fails;
using test::must;
using test::show;

struct nothing_there {
  static roster::result<roster::net::response> send(const roster::net::request& /*wanted*/,
                                                    const roster::context& /*ctx*/) {
    return roster::net::response{404, R"({"error": {"message": "none"}})"};
  }
};

BOOST_AUTO_TEST_CASE(a_cluster_is_read_reshaped_and_written) {
  auto found = must(roster::format::any{}.read("oak,fir", {"master", {1, {{"master", 70}}}}));
  found = must(roster::rename_job(found, "master", "worker"));
  const auto doubled = must(roster::with_tasks_per_host(found, 2));
  found = must(roster::find_self(doubled, {roster::task_id{"worker", 3}}));
  BOOST_TEST(show(found) == "worker(0=oak:70 1=oak:71 2=fir:70 3=fir:71) @worker:3");
  BOOST_TEST(roster::check_cluster(found, {found.self()}, test::with_env()).empty());
  BOOST_TEST(roster::changes_between(found, must(roster::keep_ranks(found, doubled, {}))).empty());

  const auto exports =
      roster::encode_shell_exports(must(roster::job_variables(found, {80, 2}, test::with_env())));
  BOOST_TEST(exports.find("export LOCAL_RANK=1\n") != std::string::npos);
  BOOST_TEST(exports.find("export PET_NNODES=2\n") != std::string::npos);

  const roster::cluster_spec& spec = found.spec();
  BOOST_TEST((must(roster::decode_cluster_def(roster::encode_cluster_def(spec))) == spec));
  BOOST_TEST(!must(roster::encode_server_def(spec, {"worker", 0}, "grpc", 70)).empty());
  // A function that has gained an overload could no longer be named like this.
  for (const auto encode : {roster::encode_json, roster::encode_hosts, roster::fingerprint}) {
    BOOST_TEST(!encode(spec).empty());
  }
}

BOOST_AUTO_TEST_CASE(a_slurm_step_is_detected) {
  const auto step = test::with_env({{"SLURM_JOB_ID", "7"},
                                    {"SLURM_STEP_ID", "0"},
                                    {"SLURM_STEP_NODELIST", "n[1-2]"},
                                    {"SLURM_STEP_TASKS_PER_NODE", "1(x2)"},
                                    {"SLURM_STEP_NUM_TASKS", "2"},
                                    {"SLURM_PROCID", "1"}});
  const roster::slurm_options shares{
      "worker", must(roster::parse_job_sizes("ps=1,worker=1")), {70}};
  const auto found = must(roster::detected{{{}, shares, {}}}.resolve(step));
  BOOST_TEST(show(found) == "ps(0=n1:70) worker(0=n2:70) @worker:0");
  BOOST_TEST(found.launcher() == "Slurm");
  BOOST_TEST(must(roster::expand_slurm_nodes("n[1-2]")).size() == 2U);
}

BOOST_AUTO_TEST_CASE(cloud_sources_take_their_options_in_order) {
  const roster::google::fixed_token token{"secret"};
  const auto internal = roster::google::address_kind::internal;
  const roster::google::client_options client{{}, "http://127.0.0.1:9/", {}, {}, {1ms}};
  roster::basic_gce group{
      {"p", "z-a", "g", 70, "ps", {}, 0, internal, roster::member_order::name, client},
      nothing_there{},
      token};
  fails(group.resolve(test::with_env()), errc::not_found, {"p/z-a/g"});
  fails(group.count(test::with_env()), errc::not_found, {"p/z-a/g"});
  roster::basic_tpu node{{"p", "z-a", "oak", 70, "ps", internal, client}, nothing_there{}, token};
  fails(node.resolve(test::with_env()), errc::not_found, {"p/z-a/oak"});

  const test::scratch home;
  roster::basic_kubernetes pods{{"app=a", "ps", {}, {70}, roster::pod_address::dns},
                                nothing_there{}};
  fails(pods.resolve(test::with_env({{"HOME", home.root()}})), errc::absent);
  const roster::dns name{{"10.0.0.1", 70, "ps", roster::dns_record::a, roster::member_order::name}};
  fails(name.resolve({}), errc::invalid_input, {"10.0.0.1"});
}

BOOST_AUTO_TEST_CASE(a_world_size_is_planned_and_its_backup_read) {
  const auto script =
      must(roster::script_template::parse("go {rank_arg}", roster::template_syntax::shell));
  BOOST_TEST(must(script.render({1, 2, "oak", "ens4"})) == "go 1");

  roster::world_size_editor editor{
      nothing_there{}, roster::google::fixed_token{"secret"}, {{}, "http://127.0.0.1:9/"}};
  fails(editor.plan({"p", "z-a", {}, "lead", "c-{rank}", 1, script}, test::with_env()),
        errc::not_found, {"lead, c-1"});

  const roster::world_size_backup saved{
      "p", "fleet", {{"z-a", "lead", "1", {{"roster-rank", {"3", {"0"}}}}}}};
  const auto read = must(roster::decode_world_size_backup(roster::encode_world_size_backup(saved)));
  const auto plan = must(editor.plan_restore(read, true, test::with_env()));
  const test::scratch backups;
  const auto report = must(editor.apply(plan, {backups.root()}, test::with_env()));
  BOOST_TEST(report.count(roster::vm_outcome::failed) == 1U);
}

BOOST_AUTO_TEST_CASE(a_diagnosis_runs_over_the_users_tools) {
  const auto cluster = [](const roster::context& ctx) {
    return roster::static_list{{"worker", {"oak"}}}.resolve(ctx);
  };
  const auto probe = [](const std::vector<roster::address>&, roster::clock::duration,
                        const roster::context&) {
    return std::vector<roster::net::probe_result>{{roster::net::probe_outcome::connected, 1ms}};
  };
  const auto report = must(roster::basic_diagnose(
      {{}, cluster, roster::cluster_kind::other, {}, "no-such-python", 20s, 20s, 20s, true},
      {roster::net::any_transport{nothing_there{}},
       roster::google::any_tokens{roster::google::fixed_token{"secret"}}, probe},
      test::with_env()));
  BOOST_TEST(report.ok(), roster::encode_report_json(report));
  BOOST_TEST(report.connections.size() == 1U);
}

BOOST_AUTO_TEST_SUITE_END()
