#include <roster/ops/wait_for.hpp>

#include <chrono>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "support/sequence.hpp"

BOOST_AUTO_TEST_SUITE(waiting)

using namespace std::chrono_literals;
using roster::errc;
using roster::error;
using test::fails;
using test::must;
using test::sequence;
using test::show;
using test::workers;

roster::wait_options until(std::string_view wanted, roster::clock::duration settle = 1h) {
  return {{must(roster::detail::parse_quorum(wanted))}, settle, 1ms};
}

template <class Policy>
auto wait_on(Policy source, const roster::wait_options& options,
             roster::clock::duration limit = 60s) {
  roster::resolver resolver{std::move(source)};
  return roster::wait_for(resolver, options, roster::context{}.with_timeout(limit));
}

BOOST_AUTO_TEST_CASE(ends_at_exactly_the_number_and_reports_progress) {
  std::vector<std::string> seen;
  auto options = until("2");
  options.on_progress = [&seen](const roster::wait_progress& now) { seen.push_back(now.summary); };
  const sequence source{workers("a"), workers("a,b,c"), workers("a,c"), workers("x,y")};
  BOOST_TEST(show(wait_on(source, options)) == "worker(0=a:1 1=c:1)");
  BOOST_TEST((seen == std::vector<std::string>{"1 of 2 members", "3 of 2 members (too many)"}));
}

BOOST_AUTO_TEST_CASE(takes_a_plain_number_or_no_quorum_at_all) {
  roster::resolver resolver{sequence{workers("a,b")}};
  BOOST_TEST(roster::wait_for(resolver, 2).has_value());
  BOOST_TEST(roster::wait_for(resolver, {}).has_value());
}

BOOST_AUTO_TEST_CASE(goes_on_through_passing_errors_only) {
  BOOST_TEST(
      wait_on(sequence{error{errc::unavailable, "503"}, workers("a")}, until("1")).has_value());
  fails(wait_on(sequence{error{errc::not_found, "no group"}, workers("a")}, until("1")),
        errc::not_found);
}

BOOST_AUTO_TEST_CASE(the_timeout_says_who_is_missing) {
  auto part = workers("a");
  part.set_pending({{"b", "STAGING"}, {"c", "STAGING"}, {"d", "TERMINATED"}});
  fails(wait_on(sequence{part}, until("worker=4"), 300ms), errc::timeout,
        {"1 of 4 in job worker", "2 STAGING (b, c), 1 TERMINATED (d)"});
  fails(wait_on(sequence{part}, until("ps=1"), 300ms), errc::timeout,
        {"no job \"ps\"", "\"worker\""});
  fails(wait_on(sequence{error{errc::unavailable, "HTTP 503"}}, until("1"), 300ms), errc::timeout,
        {"HTTP 503"});
}

BOOST_AUTO_TEST_CASE(all_takes_the_sources_target_size) {
  const auto of_two = [](std::string_view hosts) {
    auto found = workers(hosts);
    found.set_expected_sizes({{"worker", 2}});
    return found;
  };
  BOOST_TEST(show(wait_on(sequence{of_two("a"), of_two("a,b")}, until("all"))) ==
             "worker(0=a:1 1=b:1)");
  fails(wait_on(sequence{workers("a")}, until("all")), errc::unsupported, {"give a number"});
  BOOST_TEST(
      wait_on(sequence{workers("a")}, {{{{}, roster::quorum::kind::all_if_known}}}).has_value());
}

BOOST_AUTO_TEST_CASE(a_range_ends_at_its_top_or_once_the_members_stay_the_same) {
  const auto growing = [] { return sequence{workers("a"), workers("a,b"), workers("a,b,c")}; };
  BOOST_TEST(must(wait_on(growing(), until("1:3"))).spec().num_tasks() == 3U);
  BOOST_TEST(must(wait_on(growing(), until("1:9", 20ms))).spec().num_tasks() == 3U);
  BOOST_TEST(must(wait_on(growing(), until("2:9", 0s))).spec().num_tasks() == 2U);
  fails(wait_on(growing(), until("1:9", roster::clock::duration::max()), 300ms), errc::timeout,
        {"3 of 1 to 9", "settling"});
}

struct counted : sequence {
  using sequence::sequence;
  std::size_t polls = 0;

  roster::result<roster::headcount> count(const roster::context& /*ctx*/) {
    return roster::headcount{{{"worker", ++polls < 5 ? 1U : 2U}}};
  }
};

BOOST_AUTO_TEST_CASE(a_cheap_count_is_polled_but_the_snapshot_has_the_last_word) {
  const counted source{workers("a"), workers("a,b")};
  BOOST_TEST(show(wait_on(source, until("2"))) == "worker(0=a:1 1=b:1)");
  BOOST_TEST(source.calls() == 2U);
}

// Its count knows the target size, and its members change after the first count.
struct changing : sequence {
  using sequence::sequence;

  roster::result<roster::headcount> count(const roster::context& /*ctx*/) const {
    return roster::headcount{{{"worker", 2, 2}}, {}, calls() == 0 ? 1U : 2U};
  }
};

BOOST_AUTO_TEST_CASE(a_target_size_may_come_from_the_count_alone) {
  BOOST_TEST(wait_on(changing{workers("a,b")}, until("all")).has_value());
}

BOOST_AUTO_TEST_CASE(members_that_change_during_the_resolve_must_settle_again) {
  const changing source{workers("a,x"), workers("x,y")};
  BOOST_TEST(show(wait_on(source, until("2:3", 5ms))) == "worker(0=x:1 1=y:1)");
}

BOOST_AUTO_TEST_CASE(a_quorum_that_cannot_be_met_is_refused_at_once) {
  roster::resolver resolver{sequence{workers("a,b")}};
  fails(roster::wait_for(resolver, -1), errc::invalid_input, {"cannot wait"});
  fails(roster::wait_for(resolver, {{roster::quorum::between(5, 2)}}), errc::invalid_input,
        {"between 5 and 2"});
}

BOOST_AUTO_TEST_CASE(larger_groups_are_polled_less_often) {
  BOOST_TEST((roster::detail::shared_poll_interval(4) == 1s));
  BOOST_TEST((roster::detail::shared_poll_interval(200) == 10s));
  BOOST_TEST((roster::detail::shared_poll_interval(10000) == 60s));
}

BOOST_AUTO_TEST_CASE(cancellation_ends_a_long_pause) {
  const roster::cancellation flag;
  std::thread other;
  auto options = until("2");
  options.interval = 1h;
  options.on_progress = [&](const roster::wait_progress&) {
    other = std::thread{[flag] { flag.cancel(); }};
  };
  roster::resolver resolver{sequence{workers("a")}};
  fails(roster::wait_for(resolver, options, roster::context{}.with_cancellation(flag)),
        errc::cancelled, {"1 of 2"});
  other.join();
}

const std::string_view bad_quorums[] = {"", "-1", "3:2", "1:", "ps=", "x", "1:2:3", "99999999999"};

BOOST_DATA_TEST_CASE(a_bad_quorum_is_quoted, bad_quorums, text) {
  fails(roster::detail::parse_quorum(text), errc::invalid_input, {text});
}

BOOST_AUTO_TEST_CASE(a_timeout_keeps_the_hint_of_the_last_failure) {
  const sequence source{error{errc::not_ready, "stopped"}.with_hint("start it")};
  BOOST_TEST(test::hint_of(wait_on(source, until("1"), 300ms)) == "start it");
}

BOOST_AUTO_TEST_CASE(members_settle_by_the_times_of_the_counts_alone) {
  const auto options = until("1:3", 30s);
  roster::detail::wait_judge judge{options};
  const auto met = [&judge](std::string_view hosts, roster::clock::duration time) {
    return judge
        .observe(roster::detail::headcount_of(workers(hosts)), roster::clock::time_point{time})
        .has_value();
  };
  BOOST_TEST(!met("a,b", 0s));
  BOOST_TEST(!met("a,c", 29s));
  BOOST_TEST(!met("a,c", 58s));
  BOOST_TEST(met("a,c", 59s));
  BOOST_TEST(met("a,c,d", 60s));
}

BOOST_AUTO_TEST_SUITE_END()
