#include <set>
#include <string>

#include <roster/format/detail/job_sizes.hpp>
#include <roster/ops/find_self.hpp>
#include <roster/source/slurm.hpp>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(slurm_steps)

using roster::errc;

std::string expanded(std::string_view list) {
  std::string text;
  for (const auto& name : test::must(roster::expand_slurm_nodes(list))) {
    text += (text.empty() ? "" : " ") + name;
  }
  return text;
}

roster::context step(const char* nodes, const char* counts, int size, int rank,
                     test::variables more = {}) {
  more.insert({{"SLURM_JOB_ID", "77"},
               {"SLURM_STEP_ID", "0"},
               {"SLURM_STEP_NODELIST", nodes},
               {"SLURM_STEP_TASKS_PER_NODE", counts},
               {"SLURM_STEP_NUM_TASKS", std::to_string(size)},
               {"SLURM_PROCID", std::to_string(rank)}});
  return test::with_env(more);
}

roster::result<roster::resolution> on_port_70(const roster::context& ctx) {
  return roster::slurm{{"worker", {}, {70}}}.resolve(ctx);
}

BOOST_AUTO_TEST_CASE(node_lists_keep_zeros_order_and_repeats) {
  BOOST_TEST(expanded("elm[098-100]") == "elm098 elm099 elm100");
  BOOST_TEST(expanded("elm[8-10],elm[1-002]") == "elm8 elm9 elm10 elm1 elm2");
  BOOST_TEST(expanded("elm[7,4,4] oak,,fir\r\n") == "elm7 elm4 elm4 oak fir");
  BOOST_TEST(expanded("r[1-2]n[3-4]-ib") == "r1n3-ib r1n4-ib r2n3-ib r2n4-ib");
  BOOST_TEST(expanded("n[10000000001-10000000002].x") == "n10000000001.x n10000000002.x");
  BOOST_TEST(expanded("").empty());
}

const std::string_view bad_node_lists[] = {"n[3-1]", "n[]",   "n[a-c]", "n[1-2",  "n1]",
                                           "n[1,]",  "n[1-]", "n[-1]",  "n[[1]]", "n[1-2-3]"};

BOOST_DATA_TEST_CASE(a_bad_node_list_is_quoted, bad_node_lists, list) {
  test::fails(roster::expand_slurm_nodes(list), errc::invalid_input, {list});
}

BOOST_AUTO_TEST_CASE(other_bad_lists_are_refused) {
  test::fails(roster::expand_slurm_nodes("n[1-65537]"), errc::limit_exceeded, {"65536"});
  test::fails(roster::expand_slurm_nodes("a[1-9999]b[1-9999]"), errc::limit_exceeded, {"262144"});
  test::fails(roster::expand_slurm_nodes(std::string(254, 'n')), errc::limit_exceeded, {"253"});
  for (const char* list : {"", "2,", "2(x0)", "2(x2", "2(3)", "(x2)", "-1"}) {
    test::fails(roster::detail::expand_slurm_counts(list), errc::invalid_input);
  }
  test::fails(roster::detail::expand_slurm_counts("1(x2000000000)"), errc::limit_exceeded);
}

BOOST_AUTO_TEST_CASE(blocks_follow_the_repeat_form_and_the_lists_order) {
  const test::variables own{{"SLURMD_NODENAME", "elm2"}, {"SLURM_LOCALID", "1"}};
  BOOST_TEST(test::show(on_port_70(step("elm[1-3]", "2(x2),1", 5, 3, own))) ==
             "worker(0=elm1:70 1=elm1:71 2=elm2:70 3=elm2:71 4=elm3:70) @worker:3");
  BOOST_TEST(test::show(on_port_70(step("elm[10,2,9]", "1(x3)", 3, 0))) ==
             "worker(0=elm10:70 1=elm2:70 2=elm9:70) @worker:0");
  const auto found = test::must(on_port_70(step("elm[4,7]", "1(x2)", 2, 1)));
  BOOST_TEST(test::must(found.coordinator()) == "elm4:70");
  BOOST_TEST(found.members().at(1).name == "elm7");
}

BOOST_AUTO_TEST_CASE(cyclic_and_plane_layouts) {
  BOOST_TEST(
      test::show(on_port_70(step("a,b", "3,1", 4, 0, {{"SLURM_DISTRIBUTION", "cyclic:block"}}))) ==
      "worker(0=a:70 1=b:70 2=a:71 3=a:72) @worker:0");
  BOOST_TEST(
      test::show(on_port_70(step("a,b", "3,2", 5, 0, {{"SLURM_DISTRIBUTION", "plane=2"}}))) ==
      "worker(0=a:70 1=a:71 2=b:70 3=b:71 4=a:72) @worker:0");
  test::fails(on_port_70(step("a,b", "3,2", 5, 0, {{"SLURM_DISTRIBUTION", "plane"}})),
              errc::invalid_input, {"SLURM_DIST_PLANESIZE"});
}

BOOST_AUTO_TEST_CASE(a_layout_that_cannot_be_known_fails_even_where_the_own_node_fits) {
  const auto with = [](test::variables more) {
    more.insert({{"SLURM_GTIDS", "0,3"}, {"SLURMD_NODENAME", "a"}});
    return on_port_70(step("a,b,c", "2(x3)", 6, 0, more));
  };
  test::fails(with({{"SLURM_DISTRIBUTION", "arbitrary"}}), errc::unsupported, {"arbitrary"});
  test::fails(with({{"SLURM_HOSTFILE", "hosts"}}), errc::unsupported, {"arbitrary"});
  test::fails(with({{"SLURM_DISTRIBUTION", "cyclic"},
                    {"SLURM_OVERCOMMIT", "1"},
                    {"SLURM_JOB_CPUS_PER_NODE", "2,1,2"}}),
              errc::unsupported, {"overcommits"});
  test::fails(with({{"SLURM_HET_SIZE", "2"}}), errc::unsupported, {"HET_GROUP_0"});
  test::fails(with({}), errc::conflict, {"SLURM_GTIDS", "0,1", "0,3"});
}

BOOST_AUTO_TEST_CASE(heterogeneous_ranks_go_by_component) {
  test::variables parts{{"SLURM_HET_SIZE", "2"},
                        {"SLURM_JOB_NODELIST_HET_GROUP_0", "yew1"},
                        {"SLURM_JOB_NODELIST_HET_GROUP_1", "ash[1-2]"}};
  BOOST_TEST(test::show(on_port_70(step("ash[1-2],yew1", "1(x2),2", 4, 0, parts))) ==
             "worker(0=yew1:70 1=yew1:71 2=ash1:70 3=ash2:70) @worker:0");
  test::fails(on_port_70(step("ash[1-2],yew1", "2,1(x2)", 4, 0, parts)), errc::unsupported);
  parts["SLURM_JOB_NODELIST_HET_GROUP_0"] = "ash1,yew1";
  test::fails(on_port_70(step("ash[1-2],yew1", "1(x3)", 3, 0, parts)), errc::unsupported, {"ash1"});
}

BOOST_AUTO_TEST_CASE(outside_a_step_it_is_absent) {
  test::fails(on_port_70(test::with_env()), errc::absent, {"SLURM_JOB_ID"});
  test::fails(on_port_70(test::with_env({{"SLURM_JOB_ID", "77"}})), errc::absent,
              {"SLURM_STEP_NODELIST", "SLURM_PROCID", "srun"});
}

BOOST_AUTO_TEST_CASE(variables_must_agree) {
  test::fails(on_port_70(step("a,b", "1", 1, 0)), errc::conflict, {"2 nodes"});
  test::fails(on_port_70(step("a,b", "1(x2)", 3, 0)), errc::conflict, {"adds up to 2"});
  test::fails(on_port_70(step("a,b", "1(x2)", 2, 2)), errc::invalid_input, {"SLURM_PROCID"});
  test::fails(on_port_70(step("a;b", "1", 1, 0)), errc::invalid_input, {"a;b"});
  test::fails(on_port_70(step("a", "3000000", 3000000, 0)), errc::limit_exceeded);
  test::fails(roster::slurm{{"worker", {}, {65535}}}.resolve(step("a", "2", 2, 0)),
              errc::invalid_input, {"slurm_options::ports"});
}

BOOST_AUTO_TEST_CASE(jobs_take_ranks_in_the_order_written) {
  const roster::slurm source{{{},
                              test::must(roster::detail::parse_job_sizes("worker=1, chief=2")),
                              {70, {{"chief", 80}}}}};
  const auto ctx = step("a,b", "2,1", 3, 1);
  // SLURM_PROCID is 1 and the flat rank 0, which is no contradiction.
  const auto found = roster::find_self(test::must(source.resolve(ctx)), {}, ctx);
  BOOST_TEST(test::show(found) == "chief(0=a:80 1=b:80) worker(0=a:70) @chief:0");
  test::fails(source.resolve(step("a", "4", 4, 0)), errc::conflict, {"3", "4"});
  for (const char* text : {"", "ps", "ps=0", "=2", "ps=x", "ps=1,,a=1", "ps=1,ps=2"}) {
    test::fails(roster::detail::parse_job_sizes(text), errc::invalid_input);
  }
}

BOOST_AUTO_TEST_CASE(a_hundred_neighbouring_jobs_or_steps_share_no_port) {
  for (const char* varied : {"SLURM_JOB_ID", "SLURM_STEP_ID"}) {
    std::set<std::string> taken;
    for (int id = 731'205; id < 731'305; ++id) {
      const auto ctx = step("a", "64", 64, 0, {{varied, std::to_string(id)}});
      const auto found = test::must(roster::slurm{}.resolve(ctx));
      for (const roster::task each : *found.spec().begin()) taken.emplace(each.address);
    }
    BOOST_TEST(taken.size() == 6400U);
    BOOST_TEST(*taken.begin() >= "a:10000");
    BOOST_TEST(*taken.rbegin() <= "a:29999");
  }
}

BOOST_AUTO_TEST_SUITE_END()
