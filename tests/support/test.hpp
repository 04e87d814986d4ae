#pragma once

// What every Boost.Test suite here shares.

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <boost/test/data/test_case.hpp>
#include <boost/test/unit_test.hpp>

#include <roster/context.hpp>
#include <roster/resolution.hpp>

namespace test {

using variables = std::map<std::string, std::string>;

/// A context that sees these variables and no others, and never takes this machine for a GCE VM.
inline roster::context with_env(variables all = {}) {
  all.emplace("NO_GCE_CHECK", "true");
  return roster::context{}.with_env([all](std::string_view name) -> std::optional<std::string> {
    const auto found = all.find(std::string{name});
    if (found == all.end()) return std::nullopt;
    return found->second;
  });
}

/// The value of a result that must be a success.
template <class T>
T must(roster::result<T> outcome) {
  BOOST_TEST_REQUIRE(outcome.has_value(), (outcome ? "" : outcome.error().message()));
  return *std::move(outcome);
}

/// Checks that a result is a failure with this code, whose message has every one of `words`.
template <class T>
void fails(const roster::result<T>& outcome, roster::errc code,
           std::initializer_list<std::string_view> words = {}) {
  BOOST_TEST(!outcome.has_value(), "succeeded, but should fail with " << to_string(code));
  if (outcome) return;
  const std::string& message = outcome.error().message();
  BOOST_TEST(to_string(outcome.error().code()) == to_string(code), message);
  BOOST_TEST(message.find(outcome.error().hint()) != std::string::npos,
             "the hint is not in: " << message);
  for (const std::string_view word : words) {
    BOOST_TEST(message.find(word) != std::string::npos, '"' << word << "\" is not in: " << message);
  }
}

/// The hint of a result that must be a failure.
template <class T>
std::string hint_of(const roster::result<T>& outcome) {
  BOOST_TEST_REQUIRE(!outcome.has_value());
  return outcome.error().hint();
}

/// A spec on one line: `ps(0=elm:1) worker(0=oak:1 1=fir:1)`.
inline std::string show(const roster::cluster_spec& spec) {
  std::string text;
  for (const roster::job& tasks : spec) {
    text += (text.empty() ? "" : " ") + tasks.name() + "(";
    for (const roster::task each : tasks) {
      text += (text.back() == '(' ? "" : " ") + std::to_string(each.index) + "=";
      text += each.address;
    }
    text += ")";
  }
  return text;
}

/// The spec, then ` @JOB:INDEX` if this process is known; or the error's message.
inline std::string show(const roster::result<roster::resolution>& found) {
  if (!found) return "error: " + found.error().message();
  return show(found->spec()) + (found->self() ? " @" + to_string(*found->self()) : "");
}

}  // namespace test
