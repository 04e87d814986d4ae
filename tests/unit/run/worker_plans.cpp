#include <roster/run/detail/agent/worker_plans.hpp>

#include <algorithm>
#include <string>
#include <vector>

#include <roster/source/static_list.hpp>

#include "support/test.hpp"
#include "support/warning_log.hpp"

BOOST_AUTO_TEST_SUITE(plans_of_workers)

using roster::detail::plan_workers;
using roster::detail::round_plan;
using roster::detail::worker_plan;

// The second of two agents that share an address, with two ranks of three and a parameter server.
round_plan second_host() {
  const auto cluster = test::must(roster::static_list{
      {"worker", {"127.0.0.1:70", "127.0.0.1:71", "127.0.0.1:72"}},
      {"ps", {"127.0.0.1:73"}}}.resolve({}));
  return {cluster, {{"worker", 1}, {"worker", 2}, {"ps", 0}}, 1, 2, 7, 0, 5, "", "oak", 4000};
}

test::variables variables_of(const worker_plan& worker) {
  return {worker.command.environment.begin(), worker.command.environment.end()};
}

bool unsets(const worker_plan& worker, const char* name) {
  return std::count(worker.unset.begin(), worker.unset.end(), name) == 1;
}

BOOST_AUTO_TEST_CASE(a_rank_gets_what_exec_and_torchrun_set) {
  const round_plan plan = second_host();
  const auto workers = test::must(plan_workers(plan, {"python"}, test::with_env()));
  BOOST_TEST_REQUIRE(workers.size() == 3U);
  BOOST_TEST(workers[0].label + " " + workers[1].label == "1 2");
  auto set = variables_of(workers[1]);
  BOOST_TEST(roster::detail::contains(set["TF_CONFIG"], R"("task":{"type":"worker","index":2})"));
  BOOST_TEST(set["ROSTER_FINGERPRINT"] == plan.cluster.fingerprint());
  std::string shown;
  for (const auto& [name, value] : set) {
    if (name != "TF_CONFIG" && name != "ROSTER_FINGERPRINT")
      shown += roster::detail::cat(name, "=", value, " ");
  }
  BOOST_TEST(shown ==
             "GROUP_RANK=1 GROUP_WORLD_SIZE=2 JAX_COORDINATOR_ADDRESS=oak:4000 "
             "JAX_LOCAL_DEVICE_IDS=1 JAX_NUM_PROCESSES=3 JAX_PROCESS_ID=2 LOCAL_RANK=1 "
             "LOCAL_WORLD_SIZE=2 MASTER_ADDR=oak MASTER_PORT=4000 NODE_RANK=1 OMP_NUM_THREADS=1 "
             "PET_MASTER_ADDR=oak PET_MASTER_PORT=4000 PET_NNODES=3 PET_NODE_RANK=2 "
             "PYTHONFAULTHANDLER=1 PYTHONUNBUFFERED=1 RANK=2 ROLE_NAME=default ROLE_RANK=2 "
             "ROLE_WORLD_SIZE=3 "
             "ROSTER_ROUND=7 TORCHELASTIC_MAX_RESTARTS=5 "
             "TORCHELASTIC_RESTART_COUNT=0 TORCHELASTIC_RUN_ID=none "
             "TORCHELASTIC_SIGNALS_TO_HANDLE=SIGTERM,SIGINT,SIGHUP,SIGQUIT "
             "TORCHELASTIC_USE_AGENT_STORE=False TORCH_NCCL_ASYNC_ERROR_HANDLING=1 WORLD_SIZE=3 ");
  BOOST_TEST(unsets(workers[1], "ROSTER_SECRET"));
  BOOST_TEST(!unsets(workers[1], "TORCHELASTIC_USE_AGENT_STORE"));
}

BOOST_AUTO_TEST_CASE(a_parameter_server_has_no_rank) {
  const worker_plan server =
      test::must(plan_workers(second_host(), {"python"}, test::with_env())).back();
  BOOST_TEST(server.label == "ps:0");
  BOOST_TEST(!server.ranked);
  std::string names;
  for (const auto& each : variables_of(server)) names += each.first + " ";
  BOOST_TEST(names ==
             "PYTHONFAULTHANDLER PYTHONUNBUFFERED ROSTER_FINGERPRINT ROSTER_ROUND TF_CONFIG ");
  for (const char* name :
       {"RANK", "LOCAL_RANK", "GROUP_RANK", "TORCHELASTIC_RUN_ID", "ROSTER_SECRET"}) {
    BOOST_TEST(unsets(server, name), name);
  }
}

BOOST_AUTO_TEST_CASE(the_users_choices_win_over_defaults_but_not_over_ranks) {
  const roster::os::command wanted{
      "sh",
      {"--gpu=${local_rank},${local_rank}", "$$ ${rank}"},
      {{"PYTHONUNBUFFERED", "0"}, {"RANK", "9"}, {"ROSTER_SECRET", "x"}}};
  const auto workers =
      test::must(plan_workers(second_host(), wanted, test::with_env({{"OMP_NUM_THREADS", "4"}})));
  auto set = variables_of(workers[1]);
  BOOST_TEST(set.count("OMP_NUM_THREADS") + set.count("ROSTER_SECRET") == 0U);
  BOOST_TEST(set["PYTHONUNBUFFERED"] + set["RANK"] == "02");
  BOOST_TEST(workers[1].command.arguments[0] == "--gpu=1,1");
  BOOST_TEST(workers[1].command.arguments[1] == "$$ ${rank}");
}

BOOST_AUTO_TEST_CASE(an_only_worker_under_srun_keeps_its_threads_and_its_own_rank) {
  round_plan plan = second_host();
  plan.own = {{"worker", 2}};
  plan.cluster.set_tasks_per_node(2);
  const auto srun = test::with_env({{"SLURM_PROCID", "1"}, {"SLURM_STEP_NUM_TASKS", "2"}});
  auto set = variables_of(test::must(plan_workers(plan, {"python"}, srun)).front());
  BOOST_TEST(set.count("OMP_NUM_THREADS") + set.count("JAX_LOCAL_DEVICE_IDS") == 0U);
  BOOST_TEST(set["RANK"] + set["LOCAL_RANK"] + set["LOCAL_WORLD_SIZE"] == "201");
  BOOST_TEST(set["ROSTER_LAUNCHER"] == "SLURM_PROCID=1");
}

BOOST_AUTO_TEST_CASE(an_outer_launchers_variables_describe_the_worker_or_are_gone) {
  const auto agent = test::with_env({{"SLURM_PROCID", "1"},
                                     {"SLURM_NTASKS", "2"},
                                     {"SLURM_LOCALID", "0"},
                                     {"SLURM_GTIDS", "1"},
                                     {"OMPI_COMM_WORLD_RANK", "1"},
                                     {"OMPI_COMM_WORLD_SIZE", "2"},
                                     {"OMPI_COMM_WORLD_LOCAL_SIZE", "1"},
                                     {"PMIX_RANK", "1"},
                                     {"JOB_COMPLETION_INDEX", "1"}});
  const auto workers = test::must(plan_workers(second_host(), {"python"}, agent));
  auto set = variables_of(workers[1]);
  BOOST_TEST(set["SLURM_PROCID"] + set["SLURM_NTASKS"] + set["SLURM_LOCALID"] == "231");
  BOOST_TEST(set["OMPI_COMM_WORLD_RANK"] + set["OMPI_COMM_WORLD_SIZE"] +
                 set["OMPI_COMM_WORLD_LOCAL_SIZE"] ==
             "232");
  BOOST_TEST(set.count("PMI_RANK") == 0U);
  for (const char* name :
       {"SLURM_GTIDS", "PMIX_RANK", "JOB_COMPLETION_INDEX", "PET_NPROC_PER_NODE"}) {
    BOOST_TEST(unsets(workers[1], name), name);
  }
  BOOST_TEST((unsets(workers[2], "SLURM_PROCID") && unsets(workers[2], "OMPI_COMM_WORLD_RANK")));
}

BOOST_AUTO_TEST_CASE(a_launcher_that_counts_the_workers_keeps_its_channel) {
  const round_plan plan{
      test::must(roster::static_list{{"worker", {"127.0.0.1:70", "127.0.0.2:70"}}}.resolve({})),
      {{"worker", 1}},
      1,
      2};
  const auto agent =
      test::with_env({{"PMI_RANK", "1"}, {"PMI_SIZE", "2"}, {"PMI_FD", "5"}, {"PMIX_RANK", "1"}});
  const auto worker = test::must(plan_workers(plan, {"python"}, agent)).front();
  BOOST_TEST((!unsets(worker, "PMI_FD") && !unsets(worker, "PMIX_RANK")));
}

BOOST_AUTO_TEST_CASE(the_login_for_a_lease_is_withheld) {
  round_plan plan = second_host();
  BOOST_TEST(!unsets(test::must(plan_workers(plan, {"python"}, test::with_env())).front(),
                     "ETCDCTL_PASSWORD"));
  plan.leased = true;
  for (const worker_plan& each : test::must(plan_workers(plan, {"python"}, test::with_env()))) {
    BOOST_TEST((unsets(each, "ETCDCTL_PASSWORD") && unsets(each, "ETCDCTL_USER")));
  }
}

BOOST_AUTO_TEST_CASE(warnings_come_once_and_not_again_at_a_restart) {
  std::vector<std::string> tasks;
  for (int port = 1; port <= 700; ++port) {
    const std::string label(60, 'a');
    tasks.push_back(roster::detail::cat(label, ".", label, ".", label, ".test:", port));
  }
  round_plan plan{test::must(roster::static_list{{"worker", tasks}}.resolve({})),
                  {{"worker", 0}, {"worker", 1}}};
  test::warning_log log;
  const auto ctx =
      log.attached_to(test::with_env({{"MASTER_ADDR", "elsewhere"}, {"GLOO_SOCKET_IFNAME", "lo"}}));
  BOOST_TEST(variables_of(test::must(plan_workers(plan, {"python"}, ctx)).back())["TF_CONFIG"] ==
             roster::detail::unusable_tf_config);
  BOOST_TEST((log.has("OMP_NUM_THREADS") && log.has("too large for the variable TF_CONFIG")));
  BOOST_TEST(std::count(log.text().begin(), log.text().end(), '\n') == 2);
  log.clear();
  plan.restarts = 1;
  test::must(plan_workers(plan, {"python"}, ctx));
  BOOST_TEST(log.text().empty());

  plan.own = {{"worker", 700}};
  test::fails(plan_workers(plan, {"python"}, ctx), roster::errc::not_found);
}

BOOST_AUTO_TEST_SUITE_END()
