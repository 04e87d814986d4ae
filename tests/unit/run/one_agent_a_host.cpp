#include <optional>

#include <roster/run/detail/agent/one_agent_a_host.hpp>
#include <roster/source/static_list.hpp>

#include "support/test.hpp"

namespace {

roster::result<void> check_agents(const std::optional<roster::task_id>& claimed,
                                  const roster::context& ctx = test::with_env()) {
  const roster::static_list two_hosts{{"worker", {"oak:1", "oak:2", "fir:1", "fir:2"}}};
  return roster::detail::check_one_agent_a_host(test::must(two_hosts.resolve(ctx)), claimed, ctx);
}

roster::context step_of(const char* tasks) {
  return test::with_env({{"SLURM_PROCID", "1"}, {"SLURM_STEP_NUM_TASKS", tasks}});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(one_agent_a_host)

BOOST_AUTO_TEST_CASE(a_launcher_may_start_one_for_each_host_but_not_for_each_task) {
  BOOST_TEST(check_agents({}, step_of("2")).has_value());
  test::fails(check_agents({}, step_of("4")), roster::errc::invalid_input,
              {"Slurm has started 4 agents on 2 hosts", "one agent on each host"});
}

BOOST_AUTO_TEST_CASE(an_agent_may_claim_only_the_first_task_of_a_host) {
  BOOST_TEST(check_agents(roster::task_id{"worker", 2}).has_value());
  test::fails(check_agents(roster::task_id{"worker", 1}), roster::errc::invalid_input,
              {"worker:1 is not the first task of its host"});
}

BOOST_AUTO_TEST_SUITE_END()
