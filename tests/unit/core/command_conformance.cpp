#include <string>
#include <vector>

#include <roster/format/hosts.hpp>
#include <roster/source/command.hpp>

#include "support/conformance.hpp"

BOOST_AUTO_TEST_SUITE(command_policy)

struct command_source {
  using policy = roster::command<roster::format::hosts>;

  static test::trial running(const char* line) { return {policy{{"sh", "-c", line}}}; }
  static test::trial whole() { return running("echo oak; echo fir"); }
  static test::trial absent() { return {policy{{"no-such-program"}}}; }
  static test::trial broken() { return running("no-such-program"); }
  static test::trial partial() { return running("echo oak; exit 1"); }
  static test::trial stalled() { return running("echo oak; sleep 600"); }
  static std::vector<std::string> addresses() { return {"oak:2222", "fir:2222"}; }
};
ROSTER_TEST_POLICY(command_source)

BOOST_AUTO_TEST_SUITE_END()
