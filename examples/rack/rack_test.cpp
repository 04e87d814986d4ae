// Runs the suite that every policy must pass on `rack`. Build it like any Boost.Test file, with
// `-DBOOST_TEST_MODULE=rack -DBOOST_TEST_DYN_LINK` and `-lboost_unit_test_framework`.

#include <map>
#include <string>
#include <vector>

#include <roster/testing/conformance.hpp>

#include "rack.hpp"

struct rack_states {
  using trial = roster::testing::trial;

  static trial with(const std::map<std::string, const char*>& variables) {
    const auto look_up = [variables](std::string_view name) {
      const auto found = variables.find(std::string{name});
      return found != variables.end() ? found->second : nullptr;
    };
    return {rack{2}, roster::context{}.with_env(look_up)};
  }

  static trial whole() { return with({{"RACK", "r7"}, {"RACK_SLOT", "1"}}); }
  static std::vector<std::string> addresses() { return {"r7-0:2222", "r7-1:2222"}; }
  static trial absent() { return with({}); }
  static trial broken() { return with({{"RACK", "no such rack"}}); }
  static roster::testing::not_applicable partial() { return {}; }
  static roster::testing::not_applicable stalled() { return {}; }
};

ROSTER_TEST_POLICY(rack_states)
