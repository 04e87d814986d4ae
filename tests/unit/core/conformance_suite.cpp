// The conformance suite must catch a policy that breaks a rule.

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "support/conformance.hpp"
#include "support/sequence.hpp"

BOOST_AUTO_TEST_SUITE(conformance_suite)

using namespace std::chrono_literals;
using roster::errc;
using roster::error;
using test::sequence;
using test::trial;
using test::workers;

struct breaks_every_rule {
  static trial whole() { return {sequence{workers("fir,oak")}}; }
  static trial absent() { return {sequence{error{errc::not_found, "no rack"}}}; }
  static trial broken() { return {sequence{error{errc::absent, "bad rack"}}}; }
  static trial partial() { return {sequence{workers("oak")}}; }
  static trial stalled() { return {sequence{error{errc::unavailable, "gave up"}}}; }
  static std::vector<std::string> addresses() { return {"oak:1", "fir:1"}; }
};

BOOST_FIXTURE_TEST_CASE(every_rule_can_fail, breaks_every_rule) {
  const auto rules = roster::detail::rules_for<breaks_every_rule>();
  BOOST_TEST(rules.size() == 7U);
  for (const auto& rule : rules) BOOST_TEST(!rule.check(*this, 20s), rule);
}

struct miscounts : sequence {
  using sequence::sequence;
  static roster::result<roster::headcount> count(const roster::context& /*ctx*/) {
    return roster::headcount{{{"worker", 3}}};
  }
};

BOOST_FIXTURE_TEST_CASE(a_whole_answer_must_hold_together, breaks_every_rule) {
  const auto fault = [this](trial whole) {
    return roster::detail::lists_all(std::move(whole), *this, 20s).message().str();
  };
  auto lost = workers("oak,fir");
  lost.set_self({"worker", 2});
  BOOST_TEST(fault({sequence{workers("oak,fir")}}).empty());
  BOOST_TEST(fault({miscounts{workers("oak,fir")}}) == "count() gave 3 members, not 2");
  BOOST_TEST(fault({sequence{lost}}).find("worker:2") != std::string::npos);
  BOOST_TEST(fault({sequence{workers("oak,fir"), workers("oak")}}).find("other addresses") !=
             std::string::npos);
}

struct counts_as_absent : sequence {
  using sequence::sequence;
  static roster::result<roster::headcount> count(const roster::context& /*ctx*/) {
    return error{errc::absent, "no rack"};
  }
};

BOOST_AUTO_TEST_CASE(the_count_of_a_broken_source_must_not_call_it_absent) {
  const error broken{errc::bad_reply, "bad rack"};
  BOOST_TEST(roster::detail::says_broken({sequence{broken}}, 20s));
  BOOST_TEST(!roster::detail::says_broken({counts_as_absent{broken}}, 20s));
}

// It waits for the test's word, whatever its context says.
struct deaf {
  roster::cancellation released;

  roster::result<roster::resolution> resolve(const roster::context& /*ctx*/) const {
    while (!released.cancelled()) std::this_thread::sleep_for(1ms);
    return error{errc::timeout, "late"};
  }
};

BOOST_AUTO_TEST_CASE(a_policy_that_hangs_fails_and_does_not_hold_up_the_suite) {
  const deaf policy;
  BOOST_TEST(roster::detail::times_out({policy}, roster::clock::duration::max()).message().str() ==
             "resolve() did not return in time");
  policy.released.cancel();
}

BOOST_AUTO_TEST_SUITE_END()
