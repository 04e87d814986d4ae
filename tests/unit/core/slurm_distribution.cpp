#include <string>
#include <string_view>

#include <roster/source/slurm.hpp>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(slurm_distributions)

using roster::errc;

// Rank 0 of six, with three on each of the nodes a and b.
roster::result<roster::resolution> resolve_with(test::variables more) {
  more.insert({{"SLURM_JOB_ID", "77"},
               {"SLURM_STEP_ID", "0"},
               {"SLURM_STEP_NODELIST", "a,b"},
               {"SLURM_STEP_TASKS_PER_NODE", "3(x2)"},
               {"SLURM_STEP_NUM_TASKS", "6"},
               {"SLURM_PROCID", "0"}});
  return roster::slurm{}.resolve(test::with_env(more));
}

std::string nodes_by_rank(const char* distribution, const char* plane_size = "") {
  const auto found = test::must(
      resolve_with({{"SLURM_DISTRIBUTION", distribution}, {"SLURM_DIST_PLANESIZE", plane_size}}));
  std::string nodes;
  for (const auto& each : found.members()) nodes += each.name;
  return nodes;
}

BOOST_AUTO_TEST_CASE(packing_and_the_lower_levels_leave_the_order_alone) {
  for (const char* text : {"pack", "nopack", "Pack", "NoPack", "*", "*:*,pack", "*:cyclic", "Block",
                           "block,nopack", "block:cyclic,Pack", "block:block:fcyclic"}) {
    BOOST_TEST(nodes_by_rank(text) == "aaabbb", text);
  }
  for (const char* text : {"cyclic,pack", "CYCLIC", "cyclic:*:block,NoPack"}) {
    BOOST_TEST(nodes_by_rank(text) == "ababab", text);
  }
}

BOOST_AUTO_TEST_CASE(a_planes_own_size_comes_before_the_variable) {
  BOOST_TEST(nodes_by_rank("Plane", "2") == "aabbab");
  BOOST_TEST(nodes_by_rank("plane,pack", "2") == "aabbab");
  BOOST_TEST(nodes_by_rank("plane=2", "1") == "aabbab");
}

BOOST_AUTO_TEST_CASE(no_other_word_is_taken_for_block) {
  for (const char* text : {"arbitrary,pack", "hostfile", "packed", "unknown"}) {
    test::fails(resolve_with({{"SLURM_DISTRIBUTION", text}}), errc::unsupported, {text});
  }
  test::fails(resolve_with({{"SLURM_DISTRIBUTION", "pack"}, {"SLURM_HOSTFILE", "hosts"}}),
              errc::unsupported, {"arbitrary"});
}

BOOST_AUTO_TEST_CASE(blocks_in_another_order_name_the_topology_plugin) {
  test::variables moved{{"SLURMD_NODENAME", "b"}, {"SLURM_NODEID", "1"}, {"SLURM_GTIDS", "0,1,2"}};
  for (const char* text : {"", "block:cyclic", "pack"}) {
    moved["SLURM_DISTRIBUTION"] = text;
    test::fails(resolve_with(moved), errc::conflict,
                {"SLURMD_NODENAME", "topology plugin", "-m cyclic", "CR_NO_DIST_TOPO_BLOCK"});
  }
  // Topology never moves the ranks of a cyclic step.
  moved["SLURM_DISTRIBUTION"] = "cyclic";
  BOOST_TEST(test::hint_of(resolve_with(moved)) == "list the hosts in a file");
}

BOOST_AUTO_TEST_SUITE_END()
