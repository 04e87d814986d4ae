#include <csignal>
#include <string>
#include <utility>
#include <vector>

#include <roster/run/detail/preload/python_command.hpp>
#include <roster/run/detail/preload/waiting_plans.hpp>

#include "group_rig.hpp"

namespace preload_test {

using roster::detail::held_workers;
using roster::detail::worker_plan;

// A process is held that waits for its word, and then runs `script`.
struct holding_rig : test::group_rig {
  held_workers hold(const std::string& script) {
    auto plans = test::scripts_in(folder, {"echo early; read -r _ <&$0 || exit; " + script});
    plans[0].command.program = "bash";
    held_workers held;
    held.emplace(0, test::must(group.hold(plans[0], {})));
    return held;
  }

  void run_with(held_workers held) {
    const auto plans = test::scripts_in(folder, {"echo cold"});
    const auto started = group.start(++round, plans, relay, std::move(held));
    BOOST_TEST(started.has_value());
    finish();
  }
};

BOOST_FIXTURE_TEST_SUITE(held_processes, holding_rig)

BOOST_AUTO_TEST_CASE(one_outlasts_a_round_and_becomes_a_worker_of_the_next) {
  held_workers held = hold("echo warm; exit 3");
  start_scripts({"sleep 600 & exec sleep 600"});
  group.stop(SIGKILL);
  finish();
  BOOST_TEST(out() == "");

  run_with(std::move(held));
  BOOST_TEST(out() == "early\nwarm\n");
  BOOST_TEST(failure().status == 3);
  BOOST_TEST(group.killed() == "");
}

BOOST_AUTO_TEST_CASE(one_gets_no_word_after_the_deadline) {
  held_workers held = hold("echo >ran");
  const pid_t id = held.at(0).id;
  group.set_deadline(roster::clock::now());
  run_with(std::move(held));
  BOOST_TEST(group.has_expired());
  BOOST_TEST(test::comes_true([id] { return !test::is_alive(id); }));
  BOOST_TEST(file("ran") == "");
}

BOOST_AUTO_TEST_CASE(one_that_has_died_leaves_its_place_to_a_new_process) {
  held_workers held = hold("echo warm");
  group.drop(held.at(0));
  BOOST_TEST(test::comes_true([&held] { return !test::is_alive(held.at(0).id); }));
  run_with(std::move(held));
  BOOST_TEST(out() == "cold\n");
  BOOST_TEST(group.succeeded());
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(preloading)

BOOST_AUTO_TEST_CASE(only_pythons_own_options_are_judged) {
  using words = std::vector<std::string>;
  const auto can_preload = [](const words& arguments) {
    return roster::detail::check_can_preload({"/bin/python3.13t", arguments}, {"a.b"}).has_value();
  };
  for (const words& sound : {words{"train.py", "-I"}, words{"-uWI", "x"}, words{"-X", "-S", "x"},
                             words{"-umIS"}, words{"--check-hash-based-pycs", "never", "-c", ""}}) {
    BOOST_TEST(can_preload(sound), sound.front());
  }
  for (const words& refused : {words{"-uS", "x"}, words{"-Xdev", "-E", "x"}, words{"-", "x"},
                               words{"-W", "x"}, words{"--check-hash-based-pycs", "never"}}) {
    BOOST_TEST(!can_preload(refused), refused.front());
  }
}

BOOST_AUTO_TEST_CASE(an_interpreter_knows_nothing_of_the_last_round) {
  const roster::os::command wanted{"python", {"train.py"}, {{"MINE", "1"}}};
  worker_plan worker{"3", true, wanted};
  worker.command.environment.insert(worker.command.environment.end(),
                                    {{"RANK", "3"}, {"OMP_NUM_THREADS", "1"}});
  const auto waiting = roster::detail::waiting_plan_of(worker, wanted);
  const auto& known = waiting.known.command.environment;
  BOOST_TEST((test::variables{known.begin(), known.end()} ==
              test::variables{{"MINE", "1"}, {"OMP_NUM_THREADS", "1"}}));
  BOOST_TEST(roster::detail::variables_for_round(waiting, worker) == std::string("RANK=3\0\0", 8));

  worker.command.environment[1].second = "5";
  BOOST_TEST(waiting.suits(roster::detail::waiting_plan_of(worker, wanted)));
  worker.command.environment.pop_back();
  BOOST_TEST(!waiting.suits(roster::detail::waiting_plan_of(worker, wanted)));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace preload_test
