#include <chrono>
#include <string>
#include <string_view>

#include <roster/ops/watch.hpp>

#include "support/sequence.hpp"

BOOST_AUTO_TEST_SUITE(watch_outages)

BOOST_AUTO_TEST_CASE(the_listeners_hear_of_each_outage_in_place_of_the_log) {
  const roster::error down{roster::errc::unavailable, "503"};
  roster::resolver resolver{test::sequence{test::workers("a"), down, down, test::workers("a"), down,
                                           test::workers("a,b")}};
  std::string heard;
  roster::watch_options options{std::chrono::milliseconds{1}};
  options.on_failure = [&heard](const roster::error& cause) { heard += cause.message() + " "; };
  options.on_recovery = [&heard] { heard += "back "; };
  const auto ctx = roster::context{}.with_log(
      [&heard](roster::log_level, std::string_view line) { heard += line; });
  const auto until_two = [](const roster::resolution& found, const auto&) {
    return found.spec().num_tasks() < 2;
  };
  BOOST_TEST(roster::watch(resolver, until_two, options, ctx).has_value());
  BOOST_TEST(heard == "503 503 back 503 back ");
}

BOOST_AUTO_TEST_SUITE_END()
