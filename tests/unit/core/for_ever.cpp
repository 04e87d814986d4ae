#include <chrono>
#include <cstdint>
#include <limits>

#include <roster/net/batch.hpp>
#include <roster/ops/wait_for.hpp>
#include <roster/ops/watch.hpp>

#include "support/scripted_transport.hpp"
#include "support/sequence.hpp"

BOOST_AUTO_TEST_SUITE(for_ever)

using namespace std::chrono_literals;
using roster::context;
using roster::errc;
using duration = roster::clock::duration;
using time_point = roster::clock::time_point;

struct notes_its_deadline {
  time_point seen{};

  roster::result<roster::resolution> resolve(const context& ctx) {
    seen = ctx.deadline();
    return test::workers("oak");
  }
};

BOOST_AUTO_TEST_CASE(a_timeout_of_never_is_not_replaced_by_a_default) {
  for (const context& never :
       {context{}.with_timeout(duration::max()), context{}.with_timeout(std::chrono::hours::max()),
        context{}.with_timeout(std::chrono::duration<std::uint64_t>::max()),
        context{}.with_timeout(
            std::chrono::duration<double>{std::numeric_limits<double>::infinity()}),
        context{}.with_deadline(time_point::max())}) {
    roster::resolver<notes_its_deadline> source;
    BOOST_TEST(source.resolve(never).has_value());
    BOOST_TEST((source.policy().seen == time_point::max()));
    BOOST_TEST(roster::wait_for(source, 1, never).has_value());
    BOOST_TEST((source.policy().seen == time_point::max()));
    BOOST_TEST((never.with_timeout(1h).deadline() < time_point::max()));
  }
}

BOOST_AUTO_TEST_CASE(no_timeout_still_gets_the_default) {
  roster::resolver<notes_its_deadline> source;
  BOOST_TEST(source.resolve().has_value());
  BOOST_TEST((source.policy().seen <= roster::clock::now() + roster::default_timeout));
}

BOOST_AUTO_TEST_CASE(the_distant_past_has_passed) {
  for (const context& over :
       {context{}.with_timeout(duration::min()), context{}.with_timeout(std::chrono::hours::min()),
        context{}.with_timeout(
            std::chrono::duration<double>{std::numeric_limits<double>::quiet_NaN()}),
        context{}.with_deadline(time_point::min())}) {
    test::fails(over.with_timeout(1h).may_continue(), errc::timeout);
    test::fails(roster::wait_for(roster::resolver<notes_its_deadline>{}, 1, over), errc::timeout);
  }
}

const std::int64_t endless_pauses[] = {duration::max().count(), duration::max().count() - 1,
                                       duration::max().count() / 2 + 1};

BOOST_DATA_TEST_CASE(a_watch_with_an_endless_interval_does_not_spin, endless_pauses, ticks) {
  for (const test::sequence& source : {test::sequence{test::workers("oak")},
                                       test::sequence{roster::error{errc::unavailable, "down"}}}) {
    const auto go_on = [](const auto&, const auto&) { return true; };
    test::fails(roster::watch(roster::resolver{source}, go_on, {duration{ticks}, duration{ticks}},
                              context{}.with_timeout(30ms)),
                errc::timeout);
    BOOST_TEST(source.calls() <= 1U);
  }
}

BOOST_DATA_TEST_CASE(a_wait_with_an_endless_interval_takes_only_its_last_look, endless_pauses,
                     ticks) {
  const test::sequence source{test::workers("oak")};
  const roster::wait_options options{
      {roster::quorum::between(1, 2)}, duration{ticks}, duration{ticks}};
  test::fails(roster::wait_for(roster::resolver{source}, options, context{}.with_timeout(30ms)),
              errc::timeout);
  BOOST_TEST(source.calls() <= 2U);
}

BOOST_DATA_TEST_CASE(an_endless_retry_delay_sends_nothing_more, endless_pauses, ticks) {
  const test::scripted_transport server{[](const roster::net::request&) {
    return roster::error{errc::unavailable, "down"};
  }};
  const duration endless{ticks};
  test::fails(
      roster::net::fetch(roster::net::any_transport{server}, {"asking"},
                         context{}.with_timeout(30ms), {endless, endless, endless, endless}),
      errc::timeout);
  BOOST_TEST(server.sent().size() <= 1U);
}

BOOST_AUTO_TEST_SUITE_END()
