#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "group_rig.hpp"

BOOST_AUTO_TEST_SUITE(orphans)

using test::group_rig;

// A worker with a child, a child in another session and a daemon, none of which heeds SIGTERM.
std::string family_script() {
  return "trap '' TERM HUP; stay='echo $$ >$0; exec sleep 600'; sh -c \"$stay\" child & "
         "setsid sh -c \"$stay\" session & (setsid sh -c \"$stay\" daemon &); "
         "echo $PPID >reaper; cut -d' ' -f4 /proc/$PPID/stat >guard; echo $$ >worker; await go";
}

pid_t await_id(const test::scratch& folder, const std::string& name) {
  const auto text = [&] { return test::text_of(folder.path(name)); };
  BOOST_TEST_REQUIRE(test::comes_true([&] { return roster::detail::ends_with(text(), "\n"); }));
  return std::stoi(text());
}

std::vector<pid_t> await_family(const test::scratch& folder) {
  std::vector<pid_t> ids;
  for (const char* name : {"worker", "child", "session", "daemon"})
    ids.push_back(await_id(folder, name));
  return ids;
}

bool are_gone(const std::vector<pid_t>& ids) {
  return std::none_of(ids.begin(), ids.end(), test::is_alive);
}

/// Forks an agent in a session of its own, which calls `prepare` and runs one round.
template <class Prepare>
pid_t fork_agent(const std::vector<roster::detail::worker_plan>& plans, Prepare prepare) {
  const pid_t agent = ::fork();
  if (agent != 0) return agent;
  ::setsid();
  prepare();
  auto group = roster::detail::worker_group::open({test::long_enough}, {});
  roster::detail::output_relay relay{{}};
  if (!group || !group->start(1, plans, relay)) ::_exit(2);
  const auto until = roster::detail::from_now(test::long_enough);
  while (!group->idle() && roster::clock::now() < until) group->wait({}, until);
  relay.drain({});
  ::_exit(group->succeeded() ? 0 : 1);
}

int status_of(pid_t agent) {
  int status = -1;
  ::waitpid(agent, &status, 0);
  return status;
}

BOOST_AUTO_TEST_CASE(what_a_finished_worker_left_is_gone_before_the_group_is_idle) {
  group_rig rig{{std::chrono::milliseconds{20}}};
  rig.start_scripts({family_script()});
  const auto ids = await_family(rig.folder);
  rig.folder.write("go", "");
  rig.finish();
  BOOST_TEST(are_gone(ids));
  BOOST_TEST(rig.group.succeeded());
}

BOOST_AUTO_TEST_CASE(a_daemon_is_asked_before_it_is_killed) {
  group_rig rig;
  rig.folder.write("daemon",
                   "trap 'echo bye; exit' TERM; echo >ready; while :; do sleep 0.01; done");
  rig.run({"(setsid sh daemon &); await ready; exit 3"});
  BOOST_TEST(rig.out() == "bye\n");
}

BOOST_AUTO_TEST_CASE(what_a_finished_worker_left_may_finish_too) {
  group_rig rig;
  auto plans = test::scripts_in(rig.folder,
                                {"(await go; echo uploaded) &", "echo $$ >server; exec sleep 600"});
  plans[1].ranked = false;
  rig.start(plans);
  const pid_t server = rig.id_in("server");
  rig.run_until([&] { return rig.group.succeeded(); });
  rig.group.finish();
  rig.run_until([&] { return !test::is_alive(server); });
  rig.group.wait({}, roster::detail::from_now(std::chrono::milliseconds{200}));
  rig.folder.write("go", "");
  rig.finish();
  BOOST_TEST(rig.out() == "[0] uploaded\n");
  BOOST_TEST(rig.group.killed() == "");
}

BOOST_AUTO_TEST_CASE(what_has_to_be_killed_is_named_without_its_secrets) {
  group_rig rig{{std::chrono::milliseconds{20}}};
  rig.folder.write("upload", "sleep 600 & echo $! >child; echo $$ >parent; wait");
  rig.start_scripts({"sh ./upload --token=hunter2 & await go"});
  const std::string parent = std::to_string(rig.id_in("parent"));
  const std::string child = std::to_string(rig.id_in("child"));
  rig.run_until([&] { return test::text_of("/proc/" + child + "/comm") == "sleep\n"; });
  rig.folder.write("go", "");
  rig.finish();
  rig.relay.drain({});
  BOOST_TEST(rig.warnings.has(": sh upload (pid " + parent + "), sleep (pid " + child + ");"));
  BOOST_TEST(rig.warnings.text() == rig.group.killed() + "\n");
}

BOOST_AUTO_TEST_CASE(a_stop_does_not_wait_for_what_a_finished_worker_left) {
  group_rig rig;
  rig.start_scripts({"sleep 600 & echo $! >child"});
  const pid_t child = rig.id_in("child");
  rig.run_until([&] {
    return rig.group.succeeded() &&
           test::text_of("/proc/" + std::to_string(child) + "/comm") == "sleep\n";
  });
  rig.group.stop();
  rig.finish();
  BOOST_TEST(roster::detail::contains(rig.group.killed(), "(pid " + std::to_string(child) + ")"));
}

BOOST_AUTO_TEST_CASE(a_server_that_outlasts_the_grace_after_a_success_is_killed_and_named) {
  group_rig rig{{std::chrono::milliseconds{20}}};
  auto plans = test::scripts_in(rig.folder, {"true", "trap '' TERM; echo $$ >id; await never"});
  plans[1].ranked = false;
  rig.start(plans);
  const std::string server = std::to_string(rig.id_in("id"));
  rig.run_until([&] { return rig.group.succeeded(); });
  rig.group.finish();
  rig.finish();
  BOOST_TEST(
      roster::detail::contains(rig.group.killed(), "grace ran out: sh (pid " + server + ")"));
}

BOOST_AUTO_TEST_CASE(children_are_found_without_a_list_of_processes) {
  const auto sleeper = test::must(roster::detail::child::start({"sleep", {"600"}}, {}, {}));
  const auto found = roster::detail::own_children("/no/such/folder");
  BOOST_TEST(std::count(found.begin(), found.end(), sleeper.id()) == 1);
  BOOST_TEST(found == roster::detail::own_children());
}

BOOST_AUTO_TEST_CASE(nothing_outlives_the_group) {
  std::vector<pid_t> ids;
  {
    group_rig rig;
    rig.start_scripts({family_script()});
    ids = await_family(rig.folder);
    ids.insert(ids.end(), {rig.id_in("reaper"), rig.id_in("guard")});
  }
  BOOST_TEST(are_gone(ids));
}

BOOST_AUTO_TEST_CASE(nothing_outlives_an_agent_that_is_killed_alone_or_with_its_group) {
  for (const int sign : {1, -1}) {
    const test::scratch folder;
    const pid_t agent = fork_agent(test::scripts_in(folder, {family_script()}), [] {});
    BOOST_TEST_REQUIRE(agent > 0);
    auto ids = await_family(folder);
    ids.insert(ids.end(), {await_id(folder, "reaper"), await_id(folder, "guard")});
    ::kill(sign * agent, SIGKILL);
    BOOST_TEST(WIFSIGNALED(status_of(agent)));
    BOOST_TEST(test::comes_true([&] { return are_gone(ids); }));
  }
}

BOOST_AUTO_TEST_CASE(the_deadline_kills_all_while_the_agent_is_frozen) {
  const test::scratch folder;
  const auto plans = test::scripts_in(folder, {family_script()});
  const pid_t agent = ::fork();
  if (agent == 0) {
    auto group = roster::detail::worker_group::open({test::long_enough}, {});
    roster::detail::output_relay relay{{}};
    if (!group || !group->start(1, plans, relay)) ::_exit(2);
    await_family(folder);
    group->set_deadline(roster::detail::from_now(std::chrono::milliseconds{50}));
    ::raise(SIGSTOP);
    while (!group->idle()) group->wait({}, roster::clock::time_point::max());
    ::_exit(group->has_expired() && group->failures().empty() && !group->succeeded() ? 0 : 1);
  }
  const auto ids = await_family(folder);
  BOOST_TEST(::waitpid(agent, nullptr, WUNTRACED) == agent);
  BOOST_TEST(test::comes_true([&] { return are_gone(ids); }));
  ::kill(agent, SIGCONT);
  BOOST_TEST(status_of(agent) == 0);
}

BOOST_AUTO_TEST_CASE(the_last_words_are_said_once_the_workers_are_gone) {
  const test::scratch folder;
  const pid_t agent = ::fork();
  if (agent == 0) {
    const auto say = [&folder](std::string_view words) {
      folder.write("said",
                   std::string{words} + (are_gone(await_family(folder)) ? "\n" : " early\n"));
    };
    auto group = roster::detail::worker_group::open({test::long_enough, "", say}, {});
    roster::detail::output_relay relay{{}};
    if (!group || !group->start(1, test::scripts_in(folder, {family_script()}), relay)) ::_exit(2);
    await_family(folder);
    group->set_last_words("1");
    group->set_last_words("2");
    ::raise(SIGKILL);
  }
  BOOST_TEST(WIFSIGNALED(status_of(agent)));
  await_id(folder, "said");
  BOOST_TEST(test::text_of(folder.path("said")) == "2\n");
}

BOOST_AUTO_TEST_CASE(a_reaper_that_is_killed_takes_all_with_it) {
  group_rig rig;
  rig.start_scripts({family_script()});
  const auto ids = await_family(rig.folder);
  ::kill(rig.id_in("reaper"), SIGKILL);
  rig.finish();
  BOOST_TEST(are_gone(ids));
  BOOST_TEST(rig.failure().signal == SIGKILL);
  test::fails(rig.group.start(2, {{"0", true, {"true"}}}, rig.relay), roster::errc::io,
              {"job-keeper process has been killed"});
  BOOST_TEST(rig.group.idle());
}

BOOST_AUTO_TEST_CASE(the_reaper_outlasts_its_guard_and_other_signals) {
  group_rig rig;
  rig.start_scripts({family_script()});
  const auto ids = await_family(rig.folder);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) ::kill(rig.id_in("reaper"), number);
  ::kill(rig.id_in("guard"), SIGKILL);
  rig.group.stop(SIGKILL);
  rig.finish();
  BOOST_TEST(are_gone(ids));
  rig.run({"true"});
  BOOST_TEST(rig.group.succeeded());
}

BOOST_AUTO_TEST_CASE(a_workers_group_dies_even_with_both_guard_and_reaper) {
  group_rig rig;
  rig.start_scripts(
      {"exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-; sleep 600 & echo $! >child; echo $PPID >reaper; "
       "cut -d' ' -f4 /proc/$PPID/stat >guard; wait"});
  const std::vector<pid_t> ids{rig.id_in("child"), rig.id_in("guard"), rig.id_in("reaper")};
  ::kill(ids[1], SIGKILL);
  ::kill(ids[2], SIGKILL);
  BOOST_TEST(test::comes_true([&] { return are_gone(ids); }));
}

BOOST_AUTO_TEST_CASE(the_reaper_holds_none_of_the_agents_descriptors) {
  test::pipe_ends held;
  const group_rig rig;
  held.writer = roster::detail::descriptor{};
  pollfd end{held.reader.get(), POLLIN, 0};
  BOOST_TEST(::poll(&end, 1, 0) == 1);
}

BOOST_AUTO_TEST_CASE(a_pipe_is_read_by_the_first_worker_only) {
  const test::scratch folder;
  test::pipe_ends input;
  BOOST_TEST(::write(input.writer.get(), "data\n", 5) == 5);
  input.writer = roster::detail::descriptor{};
  const auto plans =
      test::scripts_in(folder, {"await done; cat >first", "cat >second; echo >done"});
  BOOST_TEST(status_of(fork_agent(plans, [&] { ::dup2(input.reader.get(), 0); })) == 0);
  BOOST_TEST(test::text_of(folder.path("first")) == "data\n");
  BOOST_TEST(test::text_of(folder.path("second")).empty());
}

BOOST_AUTO_TEST_CASE(an_agent_may_have_its_standard_streams_closed) {
  const test::scratch folder;
  const auto close_all = [] {
    for (const int number : {0, 1, 2}) ::close(number);
  };
  BOOST_TEST(status_of(fork_agent(test::scripts_in(folder, {"cat && seq 9999 && seq 9 >&2"}),
                                  close_all)) == 0);
}

BOOST_AUTO_TEST_CASE(a_worker_can_prompt_on_the_agents_terminal_and_read_from_it) {
  const test::scratch folder;
  const roster::detail::descriptor terminal{
      ::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)};
  BOOST_TEST_REQUIRE(::unlockpt(terminal.get()) == 0);
  const auto plans =
      test::scripts_in(folder, {"true", "printf '(Pdb) '; read -r line; echo got $line"});
  const pid_t agent = fork_agent(plans, [&] {
    const int own = ::open(::ptsname(terminal.get()), O_RDWR);
    for (const int number : {0, 1, 2}) ::dup2(own, number);
  });
  std::string screen;
  const auto shows = [&](const char* words) {
    return test::comes_true([&] {
      for (char c = 0; ::read(terminal.get(), &c, 1) == 1;) screen += c;
      return roster::detail::contains(screen, words);
    });
  };
  BOOST_TEST(shows("[1] (Pdb) "));
  BOOST_TEST(::write(terminal.get(), "next\n", 5) == 5);
  BOOST_TEST(shows("got next"));
  BOOST_TEST(status_of(agent) == 0);
}

BOOST_AUTO_TEST_SUITE_END()
