#include <roster/run/detail/process/worker_group.hpp>

#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "group_rig.hpp"

BOOST_AUTO_TEST_SUITE(worker_rounds)

using namespace std::chrono_literals;
using test::group_rig;

BOOST_AUTO_TEST_CASE(a_round_succeeds_when_its_ranks_have) {
  group_rig rig;
  auto plans = test::scripts_in(rig.folder, {"true", "await go", "exec sleep 600"});
  plans[2].ranked = false;
  rig.start(plans);
  BOOST_TEST(!rig.group.succeeded());
  test::fails(rig.group.start(2, plans, rig.relay), roster::errc::conflict);
  rig.folder.write("go", "");
  rig.run_until([&] { return rig.group.succeeded(); });
  BOOST_TEST(!rig.group.idle());
  rig.group.stop();
  rig.finish();
  BOOST_TEST(rig.group.succeeded());
  BOOST_TEST(rig.failure().label == "none");

  rig.start({});
  BOOST_TEST((rig.group.succeeded() && rig.group.idle()));
}

BOOST_AUTO_TEST_CASE(the_first_failure_is_kept_with_its_last_lines) {
  group_rig rig;
  rig.start_scripts({"exec sleep 600", "echo noise; seq 20000 >&2; printf end >&2; exit 42"});
  rig.run_until([&] { return !rig.group.failures().empty(); });
  BOOST_TEST(rig.last_lines() ==
             "19992\n19993\n19994\n19995\n19996\n19997\n19998\n19999\n20000\nend");
  rig.group.stop();
  rig.finish();
  BOOST_TEST(rig.failure().label == "1");
  BOOST_TEST(rig.failure().status == 42);
  BOOST_TEST(rig.failure().signal == 0);
  BOOST_TEST(!rig.group.succeeded());

  rig.run({"echo only here; kill -USR1 $$"});
  BOOST_TEST(rig.failure().status == -1);
  BOOST_TEST(rig.failure().signal == SIGUSR1);
  BOOST_TEST(rig.last_lines() == "only here");
}

BOOST_AUTO_TEST_CASE(a_worker_that_exits_with_0_when_told_to_stop_has_not_finished_the_job) {
  group_rig rig;
  rig.start_scripts({"trap 'echo saved; exit 0' HUP; echo $$ >id; await never"});
  ::kill(rig.id_in("id"), SIGSTOP);
  rig.group.stop(SIGHUP);
  rig.finish();
  BOOST_TEST(rig.out() == "saved\n");
  BOOST_TEST(!rig.group.succeeded());
  BOOST_TEST(rig.failure().label == "none");
}

BOOST_AUTO_TEST_CASE(a_worker_that_had_finished_before_the_stop_has_succeeded) {
  group_rig rig;
  rig.start_scripts({"echo $$ >id; await go"});
  const pid_t id = rig.id_in("id");
  rig.folder.write("go", "");
  BOOST_TEST(test::comes_true([id] { return !test::is_alive(id); }));
  rig.group.stop();
  rig.finish();
  BOOST_TEST(rig.group.succeeded());
}

BOOST_AUTO_TEST_CASE(the_deadline_cuts_the_grace_short_and_lets_no_worker_start) {
  group_rig rig;
  rig.group.set_deadline(roster::detail::from_now(test::long_enough));
  rig.start_scripts({"trap '' TERM; echo $$ >id; exec sleep 600"});
  const pid_t id = rig.id_in("id");
  rig.group.stop();
  std::thread{[&rig] { rig.group.set_deadline(roster::clock::now()); }}.join();
  rig.finish();
  BOOST_TEST((rig.group.has_expired() && !test::is_alive(id)));
  BOOST_TEST(roster::detail::contains(rig.group.killed(), "out of touch"));

  rig.run({"echo >ran", "echo >ran"});
  BOOST_TEST((rig.group.has_expired() && !rig.group.succeeded() && rig.group.failures().empty()));
  BOOST_TEST(rig.file("ran") == "");

  rig.group.set_deadline(roster::clock::time_point::max());
  rig.run({"true"});
  BOOST_TEST((!rig.group.has_expired() && rig.group.succeeded()));
}

BOOST_AUTO_TEST_CASE(a_worker_that_will_not_stop_is_killed) {
  for (const bool by_grace : {true, false}) {
    group_rig rig{{by_grace ? roster::clock::duration{20ms} : roster::clock::duration::max()}};
    rig.start_scripts({"trap '' TERM; echo $$ >id; exec sleep 600"});
    const pid_t id = rig.id_in("id");
    rig.group.stop();
    if (!by_grace) rig.group.stop(SIGKILL);
    rig.finish();
    BOOST_TEST(!test::is_alive(id));
  }
}

BOOST_AUTO_TEST_CASE(a_program_behind_a_shell_has_the_grace_too) {
  group_rig rig;
  rig.folder.write("inner",
                   "trap 'echo $$ >told' TERM; echo $$ >id\n"
                   "until [ -e go ]; do sleep 0.01; done; echo saved");
  rig.start_scripts({"echo $$ >outer; sh inner; true"});
  rig.id_in("id");
  const pid_t outer = rig.id_in("outer");
  rig.group.stop();
  rig.id_in("told");
  BOOST_TEST((test::is_alive(outer) && !rig.group.idle()));
  rig.folder.write("go", "");
  rig.finish();
  BOOST_TEST(rig.out() == "saved\n");
}

BOOST_AUTO_TEST_CASE(a_worker_that_is_saving_gets_no_second_sigterm) {
  group_rig rig;
  rig.start_scripts({"trap 'echo $$ >>told' TERM; trap exit USR1; echo $$ >id; await never"});
  const pid_t id = rig.id_in("id");
  rig.group.stop();
  rig.id_in("told");
  rig.group.stop();
  rig.group.wait({}, roster::detail::from_now(50ms));
  rig.group.stop(SIGUSR1);
  rig.finish();
  BOOST_TEST(rig.file("told") == std::to_string(id) + "\n");
}

BOOST_AUTO_TEST_CASE(a_background_job_does_not_sit_out_the_grace_after_ctrl_c) {
  group_rig rig;
  rig.start_scripts({"sh -c 'echo $$ >id; exec sleep 600' & wait"});
  const pid_t id = rig.id_in("id");
  rig.group.stop(SIGINT);
  rig.finish();
  BOOST_TEST(!test::is_alive(id));
}

BOOST_AUTO_TEST_CASE(a_command_that_cannot_start_is_an_error_and_ends_the_round) {
  group_rig rig;
  const auto second_runs = [&rig](const roster::os::command& wanted) {
    auto started =
        rig.group.start(1, {{"0", true, {"sleep", {"600"}}}, {"1", true, wanted}}, rig.relay);
    BOOST_TEST((rig.group.idle() && !rig.group.succeeded() && rig.group.failures().empty()));
    return started;
  };
  test::fails(second_runs({"no-such-program"}), roster::errc::absent, {"no-such-program", "PATH"});
  test::fails(second_runs({rig.folder.write("data", "")}), roster::errc::permission_denied,
              {"/data"});
  test::fails(second_runs({"true", {std::string(1 << 22, 'x')}}), roster::errc::io, {"too long"});
  test::fails(second_runs({"true", {std::string(1, '\0')}}), roster::errc::invalid_input,
              {"zero byte"});
  test::fails(rig.group.start(1, {{"0", true, {"/no/such"}}}, rig.relay), roster::errc::absent,
              {"/no/such"});
  rig.run({"true"});
  BOOST_TEST(rig.group.succeeded());
}

BOOST_AUTO_TEST_CASE(a_worker_gets_its_arguments_variables_and_input) {
  ::setenv("GROUP_HIDDEN", "secret", 1);
  group_rig rig;
  ::unsetenv("GROUP_HIDDEN");
  const roster::os::command wanted{
      "sh",
      {"-c", R"sh(echo "<$0><$1> $A ${#B} ${C-unset} ${GROUP_HIDDEN-unset} $(cat)")sh", "", "a b"},
      {{"A", "x=y"}, {"B", std::string(120'000, 'b')}, {"C", ""}},
      "typed"};
  rig.start({{"0", true, wanted, {"GROUP_HIDDEN"}}});
  rig.finish();
  BOOST_TEST(rig.out() == "<><a b> x=y 120000  unset typed\n");
}

BOOST_AUTO_TEST_CASE(a_worker_gets_the_first_limit_on_files_and_default_signals) {
  rlimit original{};
  ::getrlimit(RLIMIT_NOFILE, &original);
  const rlimit low{100, original.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &low);
  const auto on_pipe = std::signal(SIGPIPE, SIG_IGN);
  const auto on_child = std::signal(SIGCHLD, SIG_IGN);
  group_rig rig;
  std::signal(SIGPIPE, on_pipe);
  std::signal(SIGCHLD, on_child);
  ::setrlimit(RLIMIT_NOFILE, &original);

  // glibc keeps the bits of its own two signals, which are above these.
  rig.start({{"0", true, {"grep", {"-Ec", "^Sig(Blk|Ign):.*[08]0{7}$", "/proc/self/status"}}}});
  rig.finish();
  BOOST_TEST(rig.out() == "2\n");

  // More workers than the reaper could hold descriptors for.
  rig.start_scripts(std::vector<std::string>(60, "ulimit -n >>limits; exec sleep 600"));
  rig.run_until([&] { return rig.file("limits").size() >= std::size_t{60} * 4; });
  BOOST_TEST(rig.file("limits").substr(std::size_t{58} * 4) == "100\n100\n");
  rig.group.stop();
  rig.finish();
}

BOOST_AUTO_TEST_CASE(waiting_ends_when_the_callers_descriptor_is_readable) {
  group_rig rig;
  const test::pipe_ends wake;
  rig.start_scripts({"exec sleep 600"});
  BOOST_TEST(::write(wake.writer.get(), "x", 1) == 1);
  std::thread{[&] {
    rig.group.wait({wake.reader.get()}, roster::clock::time_point::max());
  }}.join();
  BOOST_TEST(wake.take() == "x");
  BOOST_TEST(!rig.group.idle());
}

BOOST_AUTO_TEST_CASE(open_files_stay_flat_over_many_rounds) {
  const test::scratch logs;
  group_rig rig{{test::long_enough, logs.root()}};
  rig.run({"echo $PPID >reaper"});
  const std::string reaper = std::to_string(rig.id_in("reaper"));
  const auto open_files = [&reaper] {
    return roster::detail::folder_names("/proc/self/fd").size() +
           roster::detail::folder_names("/proc/" + reaper + "/fd").size();
  };
  const std::size_t before = open_files();
  for (int i = 0; i < 200; ++i) {
    rig.start({{"0", true, {"true"}}, {"1", true, {i % 2 == 0 ? "true" : "false"}}});
    if (i % 3 == 0) rig.group.stop();
    rig.finish();
    if (i % 3 != 0) BOOST_TEST(rig.group.succeeded() == (i % 2 == 0));
  }
  BOOST_TEST(test::comes_true([&] { return open_files() <= before; }));
}

BOOST_AUTO_TEST_SUITE_END()
