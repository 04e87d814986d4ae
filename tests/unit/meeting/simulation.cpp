// tests/simulation/run does the same for many more seeds.

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "simulation/crowd.hpp"
#include "simulation/schedule.hpp"
#include "support/test.hpp"

namespace {

bool some_seed_breaks(const std::string& promise, simulation::sabotage step) {
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    if (simulation::schedule{seed, {}, step}.run().broken == promise) return true;
  }
  return false;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(simulated_meetings)

BOOST_AUTO_TEST_CASE(every_promise_is_kept) {
  std::size_t starts = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const auto outcome = simulation::schedule{seed, {}}.run();
    BOOST_TEST(outcome.broken == "", "seed " << seed << " breaks: " << outcome.broken);
    starts += outcome.starts;
  }
  BOOST_TEST(starts > 200U);
}

BOOST_AUTO_TEST_CASE(a_seed_replays_its_schedule) {
  const auto first = simulation::schedule{7}.run();
  const auto again = simulation::schedule{7}.run();
  BOOST_TEST(first.steps == again.steps);
  BOOST_TEST(first.messages == again.messages);
  BOOST_TEST(first.steps != simulation::schedule{8}.run().steps);
}

BOOST_AUTO_TEST_CASE(a_protocol_without_its_accept_step_is_caught) {
  BOOST_TEST(some_seed_breaks("all in a list have accepted that very list",
                              simulation::sabotage::no_accept_step));
}

BOOST_AUTO_TEST_CASE(a_protocol_without_its_order_of_leaders_is_caught) {
  BOOST_TEST(some_seed_breaks("the members meet once the faults have ended",
                              simulation::sabotage::no_order_of_leaders));
}

BOOST_DATA_TEST_CASE(few_members_list_and_each_costs_a_few_messages,
                     boost::unit_test::data::make({30U, 300U, 1500U}), size) {
  simulation::crowd met{size, 1};
  BOOST_TEST(met.state().starts == size);
  BOOST_TEST(met.state().checks.broken() == "");
  BOOST_TEST(met.state().listings_made <= 10U);
  BOOST_TEST(met.state().net.messages <= 40 * size);
}

// A member that is not called in time begins to lead.
BOOST_AUTO_TEST_CASE(hosts_that_refuse_at_once_do_not_keep_the_rest_from_being_called) {
  namespace protocol = simulation::protocol;
  constexpr std::size_t size = 2000;
  std::vector<std::string> addresses;
  for (std::size_t i = 0; i < size; ++i) addresses.push_back("h" + std::to_string(i) + ":8470");
  const protocol::rules own;
  simulation::source listings{own, size};
  listings.publish(addresses, {});
  protocol::outbox out;
  protocol::call_sheet sheet{own, out};
  sheet.set_places(*listings.read({}, nullptr));

  // Six ticks widen the window from 8 calls to 512, and three more reach the rest.
  std::set<std::string> called;
  simulation::time_point now{};
  for (int tick = 0; tick < 9; ++tick, now += simulation::milliseconds{40}) {
    sheet.place_calls(
        now, [](const protocol::site&) { return true; },
        [](const protocol::site&) { return protocol::call{}; });
    for (const protocol::action& step : std::exchange(out.actions, {})) {
      if (step.what != protocol::action::kind::dial) continue;
      called.insert(step.host);
      sheet.drop(*sheet.find(step.link), protocol::absence::refused, now);
    }
    if (tick == 0) BOOST_TEST(called.size() == 8U);
  }
  BOOST_TEST(called.size() == size);
}

BOOST_AUTO_TEST_SUITE_END()
