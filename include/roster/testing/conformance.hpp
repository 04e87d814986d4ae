#pragma once

#include <chrono>
#include <ostream>
#include <type_traits>
#include <utility>
#include <vector>

#include <boost/test/data/test_case.hpp>
#include <boost/test/unit_test.hpp>

#include <roster/testing/detail/rules.hpp>
#include <roster/testing/trial.hpp>

// The suite that every policy must pass, for Boost.Test. A `Source` is a fixture that can put the
// policy's source into each of these states:
//
//   trial whole();    It answers. `std::vector<std::string> addresses()` gives what it lists, in
//                     order of rank, followed by any tasks of `evaluator` and `ps`.
//   trial absent();   It is not there at all.
//   trial broken();   It is there, but its answer is of no use.
//   trial partial();  Some of its members can be read, and at least one cannot.
//   trial stalled();  It never answers.
//
// All but `whole` may return `not_applicable` in place of a trial.

namespace roster::detail {

/// One rule that a policy must follow.
template <class Source>
struct rule {
  /// In words.
  const char* name;
  /// Tries it. A policy that has not returned within `patience` fails, and is left running.
  boost::test_tools::predicate_result (*check)(Source&, clock::duration patience);

  /// Names the rule in Boost.Test's report.
  friend std::ostream& operator<<(std::ostream& out, const rule& each) { return out << each.name; }
};

/// The rules that apply to a source.
template <class Source>
std::vector<rule<Source>> rules_for() {
  using patience = clock::duration;
  std::vector<rule<Source>> rules;
  rules.push_back({"whole", [](Source& s, patience p) { return lists_all(s.whole(), s, p); }});
  rules.push_back(
      {"too late", [](Source& s, patience p) { return is_whole_or_late(s.whole(), s, p); }});
  if constexpr (applies<decltype(std::declval<Source&>().absent())>) {
    rules.push_back({"absent", [](Source& s, patience p) { return says_absent(s.absent(), p); }});
  }
  if constexpr (applies<decltype(std::declval<Source&>().broken())>) {
    rules.push_back({"broken", [](Source& s, patience p) { return says_broken(s.broken(), p); }});
  }
  if constexpr (applies<decltype(std::declval<Source&>().partial())>) {
    rules.push_back(
        {"whole or nothing", [](Source& s, patience p) { return says_broken(s.partial(), p); }});
  }
  if constexpr (applies<decltype(std::declval<Source&>().stalled())>) {
    rules.push_back({"deadline", [](Source& s, patience p) { return times_out(s.stalled(), p); }});
    rules.push_back(
        {"cancellation", [](Source& s, patience p) { return is_cancelled(s.stalled(), p); }});
  }
  return rules;
}

}  // namespace roster::detail

/// Adds a test suite, `SOURCE_conforms`, with a case for each rule. `source` is a fixture's name.
#define ROSTER_TEST_POLICY(source)                                                              \
  BOOST_DATA_TEST_CASE_F(source, source##_conforms,                                             \
                         ::boost::unit_test::data::make(::roster::detail::rules_for<source>()), \
                         rule) {                                                                \
    BOOST_TEST(rule.check(*this, ::std::chrono::seconds{20}));                                  \
  }
