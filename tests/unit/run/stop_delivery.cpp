#include <roster/run/detail/process/stop_delivery.hpp>

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <string>
#include <utility>

#include "group_rig.hpp"

BOOST_AUTO_TEST_SUITE(signal_delivery)

using namespace std::chrono_literals;
using roster::detail::contains;

/// Under another name, a shell stands for a program. Whatever happens is added to the file `log`.
struct wrapper_rig : test::group_rig {
  explicit wrapper_rig(roster::clock::duration grace = 10 * test::long_enough)
      : group_rig{{grace}} {
    BOOST_TEST_REQUIRE(::symlink("/bin/sh", folder.path("program").c_str()) == 0);
    // It notes the signals that its arguments name. It has a loader, and ends when it is let go.
    folder.write("train",
                 "for each; do trap \"echo $each >>log\" $each; done\n"
                 "sleep 600 & echo $! >loader; echo $$ >id\n"
                 "until [ -e go ]; do sleep 0.01; done; echo saved >>log; echo last words");
  }

  /// Starts `shell run.sh`, and returns the id that the script or its program writes.
  pid_t start_with(const std::string& shell, const std::string& script) {
    folder.write("run.sh", script + "\n");
    start_scripts({"exec " + shell + " run.sh"});
    const pid_t id = id_in("id");
    pause();  // For the wrapper to get to its `wait`
    return id;
  }

  void pause() { group.wait({}, roster::detail::from_now(30ms)); }

  /// Checks that the program has got just `name`, and its loader nothing. Then lets it go.
  void expect_only(const std::string& name) {
    run_until([&] { return !file("log").empty(); });
    pause();
    BOOST_TEST(file("log") == name + "\n");
    BOOST_TEST(test::is_alive(id_in("loader")));
    folder.write("go", "");
    finish();
    BOOST_TEST(group.killed() == "");
  }
};

/// Scripts around a program, and what they add to the log after it has been stopped.
constexpr std::pair<const char*, const char*> wrappers[] = {
    {"exec $train", ""},
    {"set -e; $train; echo next >>log", ""},
    {"$train 2>&1 | (sleep 0.1; cat) | tee copy; echo next >>log", ""},
    {"trap 'echo trap >>log; exit' TERM; $train | cat; echo next >>log", "trap\n"},
    {"trap 'kill -TERM $pid' TERM; $train & pid=$!; wait", ""},
    {"bash -c 'trap \"echo in >>log\" EXIT; $train; echo next >>log'; echo next >>log", "in\n"},
    {"timeout 600 $train; echo next >>log", ""},
    {"exec timeout 600 sh -c '$train | cat; echo next >>log'", ""},
    {"./program -c '$train; echo next >>log'; echo next >>log", ""},
};

BOOST_AUTO_TEST_CASE(a_wrapped_program_saves_before_anything_else_is_signalled) {
  for (const char* shell : {"sh", "bash"}) {
    for (const auto& [script, afterwards] : wrappers) {
      BOOST_TEST_INFO_SCOPE(std::string{shell} + ": " + script);
      wrapper_rig rig;
      rig.start_with(shell, std::string{"export train='./program train TERM'; "} + script);
      rig.group.stop();
      rig.group.stop();
      rig.expect_only("TERM");
      BOOST_TEST(rig.file("log") == std::string{"TERM\nsaved\n"} + afterwards);
      BOOST_TEST(rig.out() == "last words\n");
    }
  }
}

BOOST_AUTO_TEST_CASE(every_stop_signal_ends_the_script_after_the_save) {
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGQUIT}) {
    const std::string name{roster::detail::signal_word(number)};
    BOOST_TEST_INFO_SCOPE(name);
    wrapper_rig rig;
    rig.folder.write("name", name);
    rig.start_with("bash",
                   "exec > >(cat); trap 'echo clean >>log; echo bye' EXIT\n"
                   "./program train $(cat name); echo next >>log");
    rig.group.stop(number);
    rig.expect_only(name);
    BOOST_TEST(rig.file("log") == name + "\nsaved\nclean\n");
    BOOST_TEST(rig.out() == "last words\nbye\n");
  }
}

BOOST_AUTO_TEST_CASE(a_trap_may_turn_the_signal_into_another) {
  for (const char* shell : {"sh", "bash"}) {
    for (const std::string then : {"", "; wait"}) {
      BOOST_TEST_INFO_SCOPE(shell + then);
      wrapper_rig rig;
      rig.start_with(shell,
                     "trap 'kill -USR1 $pid' TERM; ./program train USR1 & pid=$!; wait" + then);
      rig.group.stop();
      rig.expect_only("USR1");
      BOOST_TEST(rig.file("log") == "USR1\nsaved\n");
    }
  }
}

BOOST_AUTO_TEST_CASE(a_script_that_saves_by_itself_does_not_wait_for_its_sleep) {
  for (const char* shell : {"sh", "bash"}) {
    for (const char* waiting : {"sleep 600", "sleep 600 & wait", "bash -c 'sleep 600; true'"}) {
      BOOST_TEST_INFO_SCOPE(std::string{shell} + ": " + waiting);
      wrapper_rig rig;
      rig.start_with(shell, std::string{"trap 'echo TERM >>log; until [ -e go ]; do sleep 0.01; "
                                        "done; exit' TERM\n"
                                        "sleep 600 & echo $! >loader; echo $$ >id; "} +
                                waiting);
      rig.group.stop();
      rig.expect_only("TERM");
    }
  }
}

BOOST_AUTO_TEST_CASE(a_program_without_a_handler_ends_at_once) {
  for (const char* script :
       {"./program train; true", "trap true EXIT; ./program train | cat",
        "trap exit TERM; ./program train; true", "trap exit TERM; ./program train & wait",
        "timeout 600 ./program train; true"}) {
    BOOST_TEST_INFO_SCOPE(script);
    wrapper_rig rig;
    rig.start_with("bash", script);
    rig.group.stop();
    rig.finish();
    BOOST_TEST(rig.file("log") + rig.group.killed() == "");
  }
}

BOOST_AUTO_TEST_CASE(a_daemon_is_spared_while_the_worker_saves) {
  wrapper_rig rig;
  rig.start_with("sh", "(setsid sleep 600 & echo $! >daemon); exec ./program train TERM");
  rig.group.stop();
  rig.run_until([&] { return !rig.file("log").empty(); });
  rig.pause();
  BOOST_TEST(test::is_alive(rig.id_in("daemon")));
  rig.expect_only("TERM");
}

BOOST_AUTO_TEST_CASE(ctrl_c_is_passed_on_every_time) {
  wrapper_rig rig;
  rig.start_with("sh", "./program train INT; true");
  for (const char* log : {"INT\n", "INT\nINT\n"}) {
    rig.group.stop(SIGINT);
    rig.run_until([&] { return rig.file("log") == log; });
  }
  BOOST_TEST(test::is_alive(rig.id_in("loader")));
}

BOOST_AUTO_TEST_CASE(when_the_grace_runs_out_the_rest_may_clean_up_for_a_moment) {
  wrapper_rig rig{50ms};
  const pid_t id = rig.start_with(
      "bash", "trap 'echo clean >>log; exec sleep 600' EXIT; ./program train TERM; true");
  const auto stopped_at = roster::clock::now();
  rig.group.stop();
  rig.finish();
  BOOST_TEST((roster::clock::now() - stopped_at >= roster::detail::time_to_clean_up));
  BOOST_TEST(contains(rig.file("log"), "clean\n"));
  BOOST_TEST(contains(rig.group.killed(), "ran out: program train (pid " + std::to_string(id) +
                                              "); if it needs longer, raise "));
  BOOST_TEST(contains(rig.group.killed(), "ran out: sleep (pid "));
}

BOOST_AUTO_TEST_CASE(a_user_signal_reaches_the_program_alone) {
  for (const char* script :
       {"exec $train", "$train | cat", "trap true EXIT; $train; true", "timeout 600 $train; true",
        "trap 'kill -USR2 $pid' USR2; $train & pid=$!; wait"}) {
    BOOST_TEST_INFO_SCOPE(script);
    wrapper_rig rig;
    rig.start_with("bash", std::string{"train='./program train USR2'; "} + script);
    rig.group.pass_on(SIGUSR2);
    rig.run_until([&] { return !rig.file("log").empty(); });
    rig.pause();
    BOOST_TEST(test::is_alive(rig.id_in("loader")));
    ::kill(rig.id_in("loader"), SIGKILL);
    rig.folder.write("go", "");
    rig.finish();
    BOOST_TEST(rig.file("log") == "USR2\nsaved\n");
    BOOST_TEST(rig.group.succeeded());
  }
}

BOOST_AUTO_TEST_CASE(a_user_signal_reaches_a_shell_only_if_that_has_a_trap_for_it) {
  wrapper_rig rig;
  const pid_t id = rig.start_with(
      "bash",
      "trap true EXIT; trap 'echo got >>log' USR1; echo $$ >id; ./program train & wait; wait");
  rig.group.pass_on(SIGUSR2);
  rig.group.pass_on(SIGUSR1);
  rig.run_until([&] { return rig.file("log") == "got\n"; });
  rig.pause();
  rig.relay.drain({});
  BOOST_TEST((test::is_alive(id) && rig.group.failures().empty()));
  BOOST_TEST(
      rig.warnings.has("did not pass SIGUSR2 on to what has no handler for it: bash run.sh"));
}

BOOST_AUTO_TEST_CASE(what_slurm_has_sent_to_every_process_is_not_sent_again) {
  for (const std::string sender : {"slurmstepd", "other"}) {
    wrapper_rig rig;
    rig.start_with("sh", "echo $PPID >reaper; exec ./program train USR1 USR2 TERM");
    BOOST_TEST_REQUIRE(::symlink("/bin/sh", rig.folder.path(sender).c_str()) == 0);
    const std::string script = "cd " + rig.folder.root() +
                               "; kill -USR1 $(cat reaper); kill -TERM $(cat reaper); "
                               "echo $$ >sent; sleep 600; true";
    const auto step =
        test::must(roster::detail::child::start({rig.folder.path(sender), {"-c", script}}, {}, {}));
    rig.id_in("sent");
    rig.group.pass_on(SIGUSR1);
    rig.group.stop();
    rig.group.pass_on(SIGUSR2);
    rig.run_until([&] { return contains(rig.file("log"), "USR2"); });
    rig.pause();
    BOOST_TEST(contains(rig.file("log"), "USR1") == (sender == "other"));
    BOOST_TEST(contains(rig.file("log"), "TERM") == (sender == "other"));
  }
}

BOOST_AUTO_TEST_CASE(a_process_is_read_whatever_its_name) {
  const std::string rest =
      " 7 8 9 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 555 0 0 0 0 0 0 0 0 0 2 4 16384 0\n";
  const auto read = roster::detail::parse_process("71 (a) Z (b) S" + rest)
                        .value_or(roster::detail::process_view{});
  BOOST_TEST((read.id == 71 && read.parent == 7 && read.session == 9 && read.started == 555));
  BOOST_TEST((read.blocks(SIGINT) && read.ignores(SIGQUIT) && read.catches(SIGTERM)));
  BOOST_TEST(!roster::detail::parse_process("71 (a) Z" + rest));
  BOOST_TEST(!roster::detail::parse_process(""));
}

BOOST_AUTO_TEST_CASE(a_signal_is_named_only_by_a_whole_word) {
  BOOST_TEST(roster::detail::names_signal("trap save SIGINT", SIGINT));
  BOOST_TEST(!roster::detail::names_signal("CHECKPOINT=1 INT_MAX=2", SIGINT));
  BOOST_TEST(roster::detail::names_signal("kill -s USR1 $!", SIGUSR1, "-s "));
  BOOST_TEST(!roster::detail::names_signal("trap save USR1", SIGUSR1, "-"));
}

BOOST_AUTO_TEST_SUITE_END()
