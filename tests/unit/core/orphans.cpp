#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <string>
#include <thread>

#include <roster/os/process.hpp>
#include <roster/os/read_file.hpp>

#include "support/scratch.hpp"
#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(orphans)

template <class Condition>
bool eventually(Condition holds) {
  for (int i = 0; i < 3000 && !holds(); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return holds();
}

BOOST_AUTO_TEST_CASE(a_childs_whole_group_dies_with_a_caller_that_is_killed) {
  const test::scratch folder;
  const std::string path = folder.path("id");
  const pid_t caller = ::fork();
  BOOST_TEST_REQUIRE(caller >= 0);
  if (caller == 0) {
    // Its input ends only once the caller is done with starting it.
    const std::string script =
        "read -r _; trap '' TERM HUP; sleep 100 & printf $! >" + path + "; wait";
    ::_exit(roster::os::run({"sh", {"-c", script}}).has_value() ? 0 : 1);
  }
  std::string id;
  BOOST_TEST(eventually([&] { return !(id = roster::os::read_file(path).value_or({})).empty(); }));
  // A zombie has no command line.
  const auto command = [&id] {
    return roster::os::read_file("/proc/" + id + "/cmdline").value_or({});
  };
  BOOST_TEST(eventually([&] { return command().rfind("sleep", 0) == 0; }));
  ::kill(caller, SIGKILL);
  ::waitpid(caller, nullptr, 0);
  BOOST_TEST(eventually([&] { return command().empty(); }));
}

BOOST_AUTO_TEST_CASE(what_a_finished_child_left_running_lives_on) {
  const test::scratch folder;
  const std::string script =
      "cd " + folder.root() +
      "; (while [ -d \"$PWD\" ] && [ ! -e go ]; do sleep 0.01; done; echo >done) &";
  BOOST_TEST(test::must(roster::os::run({"sh", {"-c", script}})).ok());
  folder.write("go", "");
  BOOST_TEST(eventually([&] { return roster::os::read_file(folder.path("done")).has_value(); }));
}

BOOST_AUTO_TEST_SUITE_END()
