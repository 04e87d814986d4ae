#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <roster/meeting/membership.hpp>
#include <roster/source/any_policy.hpp>
#include <roster/source/static_list.hpp>

#include "support/members.hpp"

namespace membership_test {

using roster::errc;
using roster::result;
using namespace std::chrono_literals;
using some = std::vector<std::size_t>;
using ranks = std::vector<std::int32_t>;

// Its size may change while members read it.
struct growing_rack {
  result<roster::resolution> resolve(const roster::context& ctx) const {
    return test::loopback_rack{*size}.resolve(ctx);
  }

  std::shared_ptr<std::atomic<std::size_t>> size = std::make_shared<std::atomic<std::size_t>>(4);
};

// Four are listed, and three are enough. No test could wait for `settle`.
struct four_members {
  four_members() {
    options.quorums = {roster::quorum::between(3, 4)};
    options.settle = 1h;
    options.port = roster::detail::protocol::own_port(held);
  }

  void join(const some& who) {
    for (const std::size_t i : who) {
      roster::meet_options own = options;
      own.listen_address = "127.0.0." + std::to_string(i + 1);
      groups[i] = test::must(roster::join(roster::resolver{rack}, own, ctx));
    }
  }

  auto ask_for_round(std::size_t i) {
    return std::async(std::launch::async, [this, i] { return groups[i]->next_round(); });
  }

  // Gives each one's rank.
  ranks next_round(const some& who) {
    auto all =
        test::side_by_side(who.size(), [&](std::size_t i) { return groups[who[i]]->next_round(); });
    ranks given;
    for (std::size_t i = 0; i < who.size(); ++i) {
      rounds[who[i]] = test::must(std::move(all[i]));
      given.push_back(test::must(rounds[who[i]]->cluster().rank()));
    }
    return given;
  }

  void start(const some& who = {0, 1, 2, 3}) {
    join(who);
    next_round(who);
  }

  // Waits for the end of a member's round.
  std::string blamed_by(std::size_t i) {
    BOOST_TEST(test::is_readable(rounds[i]->ended_descriptor(), 30s));
    BOOST_TEST(rounds[i]->has_ended());
    return test::blamed(rounds[i]->why_ended());
  }

  // A port that stays this test's own, since it is held on an address that no member has.
  roster::detail::descriptor held = roster::detail::protocol::listen_at("127.0.0.250", 0);
  growing_rack rack;
  roster::meet_options options;
  roster::context ctx = test::with_env().with_timeout(60s);
  std::optional<roster::membership> groups[5];
  std::optional<roster::meeting> rounds[5];
};

BOOST_FIXTURE_TEST_SUITE(membership, four_members)

BOOST_AUTO_TEST_CASE(the_first_round_has_the_ranks_of_the_listing) {
  join({0, 1, 2, 3});
  BOOST_TEST(next_round({0, 1, 2, 3}) == (ranks{0, 1, 2, 3}));
  BOOST_TEST(rounds[2]->round() == 1U);
  BOOST_TEST(rounds[2]->lost_ranks().empty());
  BOOST_TEST(rounds[2]->new_ranks() == (ranks{0, 1, 2, 3}));
  BOOST_TEST(!rounds[2]->has_ended());
  BOOST_TEST(!test::is_readable(rounds[2]->ended_descriptor(), 0s));
}

BOOST_DATA_TEST_CASE(the_rest_go_on_at_once_when_one_leaves, boost::unit_test::data::xrange(3U),
                     gone) {
  options.heartbeat_timeout = 1h;
  start();
  groups[gone].reset();
  some rest{0, 1, 2, 3};
  rest.erase(rest.begin() + gone);
  const std::string name =
      "worker:" + std::to_string(gone) + " 127.0.0." + std::to_string(gone + 1);
  for (const std::size_t i : rest) BOOST_TEST(blamed_by(i) == "left " + name);
  BOOST_TEST(rounds[gone]->has_ended());

  ranks kept{rest.begin(), rest.end()};
  kept.back() = static_cast<std::int32_t>(gone);
  BOOST_TEST(next_round(rest) == kept);
  for (const std::size_t i : rest) {
    BOOST_TEST(rounds[i]->round() > 1U);
    BOOST_TEST(rounds[i]->lost_ranks() == ranks{kept.back()});
    BOOST_TEST(rounds[i]->new_ranks().empty());
  }
}

BOOST_AUTO_TEST_CASE(a_collective_that_waits_fails_when_the_round_ends) {
  start();
  auto waiting = std::async(std::launch::async, [this] { return rounds[1]->barrier(); });
  BOOST_TEST((waiting.wait_for(100ms) == std::future_status::timeout));
  groups[3]->leave();
  test::fails(waiting.get(), errc::unavailable, {"barrier: worker:3 (127.0.0.4) has left"});
}

BOOST_AUTO_TEST_CASE(an_old_round_takes_no_part_in_the_collectives_of_the_next) {
  start();
  roster::meeting old = std::move(*rounds[0]);
  next_round({0, 1, 2, 3});
  test::fails(old.all_gather("old"), errc::unavailable);
  const auto all = test::side_by_side(
      4, [&](std::size_t i) { return rounds[i]->all_gather(std::to_string(i)); });
  BOOST_TEST((test::must(all[0]) == std::vector<std::string>{"0", "1", "2", "3"}));
}

BOOST_AUTO_TEST_CASE(asking_for_the_next_round_ends_this_one_and_the_busy_are_waited_for) {
  options.heartbeat_timeout = 1s;
  start();
  auto first = ask_for_round(1);
  BOOST_TEST(blamed_by(3) == "ended_round worker:1 127.0.0.2");
  auto second = ask_for_round(0);
  auto third = ask_for_round(2);
  // Longer than the deadline of a member that is silent.
  BOOST_TEST((first.wait_for(2500ms) == std::future_status::timeout));
  BOOST_TEST(next_round({3}) == ranks{3});
  BOOST_TEST(rounds[3]->lost_ranks().empty());
}

BOOST_AUTO_TEST_CASE(a_wait_that_times_out_names_the_busy_and_the_owner_of_the_deadline) {
  start();
  auto second = ask_for_round(1);
  auto third = ask_for_round(2);
  const auto failed = groups[0]->next_round(ctx.with_timeout(1500ms));
  test::fails(failed, errc::timeout,
              {"still busy with its last round: worker:3", "given to next_round"});
  BOOST_TEST(test::blamed(failed.error()) == "busy worker:3 127.0.0.4");
  test::fails(groups[0]->next_round(), errc::unavailable, {"this member has left"});
  BOOST_TEST(next_round({3}) == ranks{0});
}

BOOST_AUTO_TEST_CASE(the_deadline_of_join_binds_only_calls_that_have_no_context_of_their_own) {
  const roster::context later = ctx;
  ctx = ctx.with_timeout(500ms);
  join({0, 1, 2, 3});
  std::this_thread::sleep_until(ctx.deadline());
  // The leader has to read the source again.
  *rack.size = 5;
  ctx = later;
  join({4});
  groups[3].reset();
  const some who{0, 1, 2, 4};
  auto all =
      test::side_by_side(4, [&](std::size_t i) { return groups[who[i]]->next_round(later); });
  test::fails(test::must(std::move(all[0])).barrier(), errc::timeout, {"context given to join"});
}

BOOST_AUTO_TEST_CASE(a_member_that_comes_back_is_new_in_its_old_place) {
  options.quorums.clear();
  start();
  groups[1]->leave();
  join({1});
  BOOST_TEST(next_round({0, 1, 2, 3}) == (ranks{0, 1, 2, 3}));
  for (const std::size_t i : some{0, 1, 2, 3}) {
    BOOST_TEST(rounds[i]->lost_ranks() == ranks{1});
    BOOST_TEST(rounds[i]->new_ranks() == ranks{1});
  }
}

BOOST_AUTO_TEST_CASE(a_newly_listed_member_makes_the_job_grow_while_the_rest_are_at_work) {
  options.settle = 100ms;
  *rack.size = 3;
  start({0, 1, 2});
  *rack.size = 4;
  join({3});
  auto newcomer = ask_for_round(3);
  BOOST_TEST(blamed_by(1) == "");
  BOOST_TEST(next_round({0, 1, 2}) == (ranks{0, 1, 2}));
  BOOST_TEST(test::must(newcomer.get()).new_ranks() == ranks{3});
}

struct with_a_spare : four_members {
  with_a_spare() {
    *rack.size = 5;
    start();
    const auto is_told = std::make_shared<std::promise<void>>();
    options.on_progress = [is_told, once = true](const roster::wait_progress& now) mutable {
      if (now.summary == "round 1 is running without this member" && std::exchange(once, false))
        is_told->set_value();
    };
    ctx = ctx.with_cancellation(stop);
    join({4});
    spare = ask_for_round(4);
    BOOST_TEST_REQUIRE((is_told->get_future().wait_for(30s) == std::future_status::ready));
  }

  roster::cancellation stop;
  std::future<result<roster::meeting>> spare;
};

BOOST_FIXTURE_TEST_CASE(a_spare_takes_the_rank_of_a_member_that_has_gone, with_a_spare) {
  groups[2].reset();
  BOOST_TEST(next_round({0, 1, 3}) == (ranks{0, 1, 3}));
  BOOST_TEST(test::must(test::must(spare.get()).cluster().rank()) == 2);
}

BOOST_FIXTURE_TEST_CASE(a_spare_can_be_cancelled_and_the_round_goes_on, with_a_spare) {
  stop.cancel();
  test::fails(spare.get(), errc::cancelled, {"round 1 is running without this member"});
  for (const auto& each :
       test::side_by_side(4, [&](std::size_t i) { return rounds[i]->barrier(); }))
    BOOST_TEST(each.has_value());
}

BOOST_FIXTURE_TEST_CASE(a_spare_learns_that_the_job_has_finished, with_a_spare) {
  for (const auto& each : test::side_by_side(4, [&](std::size_t i) { return groups[i]->finish(); }))
    BOOST_TEST(each.has_value());
  test::fails(spare.get(), errc::conflict, {"the job has finished"});
  BOOST_TEST(groups[4]->has_finished());
  BOOST_TEST(rounds[0]->has_ended());
}

BOOST_AUTO_TEST_CASE(finishing_fails_if_the_round_ends_first) {
  start();
  auto finishing = std::async(std::launch::async, [this] { return groups[1]->finish(); });
  groups[3]->leave();
  test::fails(finishing.get(), errc::unavailable, {"finish: worker:3 (127.0.0.4) has left"});
  BOOST_TEST(!groups[1]->has_finished());
  BOOST_TEST(next_round({0, 1, 2}) == (ranks{0, 1, 2}));
}

BOOST_AUTO_TEST_CASE(finishing_that_times_out_ends_the_round_and_names_the_rest) {
  start();
  const auto failed = groups[1]->finish(ctx.with_timeout(200ms));
  test::fails(failed, errc::timeout, {"given to finish"});
  BOOST_TEST(blamed_by(0) ==
             "timed_out worker:1 127.0.0.2, busy worker:0 127.0.0.1, "
             "busy worker:2 127.0.0.3, busy worker:3 127.0.0.4");
}

BOOST_AUTO_TEST_CASE(a_wait_does_not_blame_the_member_for_having_been_busy) {
  options.quorums.clear();
  start();
  test::side_by_side(3, [&](std::size_t i) { return groups[i]->next_round(ctx.with_timeout(1s)); });
  const auto failed = groups[3]->next_round(ctx.with_timeout(1500ms));
  BOOST_TEST_REQUIRE(!failed);
  BOOST_TEST(test::blamed(failed.error()) ==
             "missing worker:0 127.0.0.1, "
             "missing worker:1 127.0.0.2, missing worker:2 127.0.0.3");
}

BOOST_AUTO_TEST_CASE(tasks_that_share_a_host_keep_their_addresses) {
  const roster::static_list tasks{
      {"worker", {"127.0.0.1:1", "127.0.0.1:2", "127.0.0.1:3", "127.0.0.1:4"}}};
  for (std::size_t i = 0; i < 4; ++i) {
    groups[i] = test::must(roster::join(roster::resolver{roster::any_policy{tasks}}, options, ctx));
  }
  next_round({0, 1, 2, 3});
  const auto addresses = [this] {
    return rounds[1]->cluster().master() + rounds[2]->cluster().master() +
           rounds[3]->cluster().master();
  };
  const std::string before = addresses();
  groups[0].reset();
  next_round({1, 2, 3});
  BOOST_TEST(before.find("127.0.0.1:") != std::string::npos);
  BOOST_TEST(addresses() == before);
}

BOOST_AUTO_TEST_CASE(what_a_policy_throws_is_an_error) {
  options.lead = true;
  options.listen_address = "127.0.0.1";
  auto group = test::must(roster::join(roster::resolver{test::metered_thrower{}}, options, ctx));
  test::fails(group.next_round(), errc::io, {"it is down"});
}

BOOST_AUTO_TEST_CASE(a_round_ends_by_the_clock_alone_and_for_good) {
  roster::detail::protocol::round_watch watch{test::must(roster::detail::wakeup_pipe::open())};
  BOOST_TEST(watch.renew(roster::clock::now() + 1h));
  BOOST_TEST(!watch.has_ended());
  BOOST_TEST(watch.renew(roster::clock::now()));
  BOOST_TEST(watch.has_ended());
  BOOST_TEST(test::is_readable(watch.descriptor(), 0s));
  BOOST_TEST(!watch.renew(roster::clock::now() + 1h));
  BOOST_TEST(watch.has_ended());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace membership_test
