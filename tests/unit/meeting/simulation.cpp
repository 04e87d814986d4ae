// tests/simulation/run does the same for many more seeds.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "simulation/crowd.hpp"
#include "simulation/schedule.hpp"
#include "support/test.hpp"

namespace {

// A pinned seed keeps its meaning only without the hazards that came after it.
simulation::hazards hazards_before(simulation::hazard first_left_out) {
  return {(1ULL << static_cast<std::size_t>(first_left_out)) - 1};
}

simulation::hazards hazards_of(std::initializer_list<simulation::hazard> only) {
  simulation::hazards allowed;
  for (const auto each : only) allowed.set(static_cast<std::size_t>(each));
  return allowed;
}

bool some_seed_breaks(const std::string& promise, simulation::sabotage undone,
                      std::initializer_list<simulation::hazard> only = {}) {
  const auto allowed = hazards_of(only);
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    if (simulation::run_schedule(seed, allowed, undone).broken == promise) return true;
  }
  return false;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(simulated_meetings)

using simulation::crowd;
using simulation::hazard;
using simulation::sabotage;

BOOST_AUTO_TEST_CASE(every_promise_is_kept) {
  std::size_t starts = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const auto outcome = simulation::run_schedule(seed);
    BOOST_TEST(outcome.broken == "", "seed " << seed << " breaks: " << outcome.broken);
    starts += outcome.starts;
  }
  BOOST_TEST(starts > 200U);
}

BOOST_AUTO_TEST_CASE(promises_are_kept_in_rare_orders_of_events) {
  const std::pair<std::uint64_t, const char*> schedules[] = {
      {595314, "a restarted member's listing gains the port of a running one"},
      {724138, "spares leave just before their round ends"},
      {672658, "a spare is back on a new link before its old one has closed"},
      {650925, "a spare is missing from the leader's listing"},
      {966728, "of two rounds with one number, the lower has succeeded"},
      {700228, "a member is back on a new link before its old one has closed"},
      {751800, "a leader is back on a new link to itself before its old one has closed"},
      {715431, "a round succeeds with a lower number than eight rounds before it"},
  };
  const auto allowed = hazards_before(hazard::requests);
  for (const auto& [seed, what] : schedules) {
    BOOST_TEST(simulation::run_schedule(seed, allowed).broken == "", what);
  }
}

BOOST_AUTO_TEST_CASE(promises_are_kept_when_what_a_leader_knows_is_old) {
  const std::pair<std::uint64_t, const char*> schedules[] = {
      {394726, "two restarted members of one host have different listings"},
      {682514, "a firewall had refused the call to a running member"},
      {786965, "a running member moves to a port that was a stranger's"},
      {482896, "the last listing lacks a member of the running round"},
      {977554, "the last listing lacks a spare that follows"},
      {230156, "a firewall rejects only new calls to a host with a surplus process"},
  };
  const auto allowed = hazards_before(hazard::set_aside);
  for (const auto& [seed, what] : schedules) {
    BOOST_TEST(simulation::run_schedule(seed, allowed).broken == "", what);
  }
}

BOOST_AUTO_TEST_CASE(a_host_has_its_verdict_before_a_leader_that_leaves_dismisses_it) {
  for (const std::uint64_t seed : {39362U, 76058U})
    BOOST_TEST(simulation::run_schedule(seed, simulation::hazards{}.set()).broken == "",
               "seed " << seed);
}

BOOST_AUTO_TEST_CASE(requests_and_notices_are_obeyed) {
  const auto allowed = hazards_of({hazard::requests, hazard::spares});
  for (std::uint64_t seed = 0; seed < 30; ++seed)
    BOOST_TEST(simulation::run_schedule(seed, allowed).broken == "", "seed " << seed);
}

BOOST_AUTO_TEST_CASE(hosts_are_set_aside_and_come_back) {
  const auto allowed = hazards_of({hazard::set_aside, hazard::spares});
  for (std::uint64_t seed = 0; seed < 30; ++seed)
    BOOST_TEST(simulation::run_schedule(seed, allowed).broken == "", "seed " << seed);
}

BOOST_AUTO_TEST_CASE(promises_are_kept_when_news_of_a_host_comes_late) {
  const std::pair<std::uint64_t, const char*> schedules[] = {
      {900, "a leader acts between a newcomer's answer and the result of its check"},
      {528, "a failed check crosses a proposal"},
      {94, "a round fails before a spare has heard of its start"},
  };
  const auto allowed = hazards_of({hazard::set_aside, hazard::spares, hazard::batches});
  for (const auto& [seed, what] : schedules) {
    BOOST_TEST(simulation::run_schedule(seed, allowed).broken == "", what);
  }
}

BOOST_AUTO_TEST_CASE(restarted_members_hand_on_their_turn) {
  BOOST_TEST(simulation::run_schedule(11876).broken == "", "a host has two of them");
  const auto allowed = hazards_of({hazard::set_aside, hazard::bad_links, hazard::rejections});
  for (const std::uint64_t seed : {884U, 4376U})
    BOOST_TEST(simulation::run_schedule(seed, allowed).broken == "", "the next is slow to follow");
}

BOOST_AUTO_TEST_CASE(a_seed_replays_its_schedule) {
  const auto first = simulation::run_schedule(7);
  const auto again = simulation::run_schedule(7);
  BOOST_TEST(first.steps == again.steps);
  BOOST_TEST(first.messages == again.messages);
  BOOST_TEST(first.steps != simulation::run_schedule(8).steps);
}

BOOST_AUTO_TEST_CASE(a_protocol_without_its_accept_step_is_caught) {
  BOOST_TEST(
      some_seed_breaks("all in a list have accepted that very list", sabotage::no_accept_step));
}

BOOST_AUTO_TEST_CASE(a_protocol_without_its_order_of_leaders_is_caught) {
  BOOST_TEST(some_seed_breaks("the members meet once the faults have ended",
                              sabotage::no_order_of_leaders));
}

BOOST_AUTO_TEST_CASE(workers_that_outlive_their_deadline_are_caught) {
  BOOST_TEST(some_seed_breaks("a rank has one live worker", sabotage::no_deadlines,
                              {hazard::stalls, hazard::spares}));
}

BOOST_AUTO_TEST_CASE(a_will_that_a_reset_sets_off_is_caught) {
  BOOST_TEST(some_seed_breaks("a rank has one live worker", sabotage::no_telling_resets_apart,
                              {hazard::rejections, hazard::spares}));
}

BOOST_AUTO_TEST_CASE(members_that_trust_any_caller_are_caught) {
  BOOST_TEST(
      some_seed_breaks("nobody follows a stranger", sabotage::no_dial_back, {hazard::stranger}));
}

BOOST_AUTO_TEST_CASE(members_that_do_not_compare_commands_are_caught) {
  BOOST_TEST(some_seed_breaks("all in a list run one command", sabotage::no_commands,
                              {hazard::other_command}));
}

BOOST_AUTO_TEST_CASE(members_that_forget_their_success_are_caught) {
  BOOST_TEST(some_seed_breaks("a job that has succeeded does not run again",
                              sabotage::no_memory_of_success, {hazard::cut_at_the_end}));
}

BOOST_AUTO_TEST_CASE(a_lease_that_forgets_the_success_is_caught) {
  BOOST_TEST(some_seed_breaks("a lease records the job's success", sabotage::no_record_of_success,
                              {hazard::latecomers}));
}

BOOST_DATA_TEST_CASE(few_members_list_and_each_costs_a_few_messages,
                     boost::unit_test::data::make({30U, 500U}), size) {
  crowd met{crowd::holding_no_listing(size)};
  BOOST_TEST(met.has_started(1));
  BOOST_TEST(met.state().listings_made <= 10U);
  BOOST_TEST(met.state().net.messages <= 50 * size);
}

BOOST_AUTO_TEST_CASE(members_that_hold_the_listing_are_not_sent_it) {
  crowd sent_all{crowd::holding_no_listing(300)};
  crowd sent_patch{crowd::holding_the_listing(300)};
  BOOST_TEST(sent_patch.has_started(1));
  BOOST_TEST(sent_patch.leader().bytes_sent < sent_all.leader().bytes_sent / 2);
}

BOOST_DATA_TEST_CASE(a_restart_costs_each_host_less_than_2_kb,
                     boost::unit_test::data::make({10U, 200U}), size) {
  simulation::settings job = crowd::holding_no_listing(size);
  job.in_rounds = true;
  crowd met{job};
  BOOST_TEST(met.restart() < 2000 * size);
  BOOST_TEST(met.has_started(2));
}

// A member that is not called in time begins to lead.
BOOST_AUTO_TEST_CASE(hosts_that_refuse_at_once_do_not_keep_the_rest_from_being_called) {
  namespace protocol = simulation::protocol;
  constexpr std::size_t size = 2000;
  std::vector<std::string> addresses;
  for (std::size_t i = 0; i < size; ++i) addresses.push_back("h" + std::to_string(i) + ":8470");
  const protocol::config own;
  simulation::source listings{own, size};
  listings.publish(addresses, {});
  protocol::outbox out;
  protocol::peer_table table{own, out};
  protocol::dial_scheduler dialler{own, table};
  table.set_listing(*listings.read({}, nullptr));

  // Six ticks widen the window from 8 calls to 512, and three more reach the rest.
  std::set<std::string> called;
  simulation::time_point now{};
  for (int tick = 0; tick < 9; ++tick, now += simulation::milliseconds{40}) {
    dialler.place_calls(
        now, [](const protocol::host&) { return true; },
        [](const protocol::peer&) { return protocol::invite{}; });
    for (const protocol::action& step : std::exchange(out.actions, {})) {
      if (step.what != protocol::action::kind::dial) continue;
      called.insert(step.to.host);
      dialler.drop(*table.find(step.link), {protocol::refusal_reason::refused}, now);
    }
    if (tick == 0) BOOST_TEST(called.size() == 8U);
  }
  BOOST_TEST(called.size() == size);
}

BOOST_AUTO_TEST_SUITE_END()
