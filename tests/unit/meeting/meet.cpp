#include <atomic>
#include <chrono>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <roster/meeting/hmac_signer.hpp>
#include <roster/meeting/meet.hpp>

#include "support/members.hpp"

namespace meet_test {

using roster::errc;
using roster::result;
using test::loopback_rack;
using namespace std::chrono_literals;

// A port that stays this test's own, since it is held on an address that no member has.
struct three_members {
  static constexpr std::size_t size = 3;

  roster::meet_options options_of(std::size_t rank) const {
    roster::meet_options own = options;
    own.port = roster::detail::protocol::own_port(held);
    own.listen_address = "127.0.0." + std::to_string(rank + 1);
    return own;
  }

  template <class Work>
  static auto on_each(Work work, std::size_t count = size) {
    return test::side_by_side(count, work);
  }

  result<roster::meeting> meet_as(std::size_t rank, const roster::context& own) const {
    return roster::meet(roster::resolver{loopback_rack{size}}, options_of(rank), own);
  }

  std::vector<roster::meeting> meet_all() const {
    std::vector<roster::meeting> all;
    for (auto& each : on_each([this](std::size_t rank) { return meet_as(rank, ctx); })) {
      all.push_back(test::must(std::move(each)));
    }
    return all;
  }

  roster::detail::descriptor held = roster::detail::protocol::listen_at("127.0.0.250", 0);
  roster::meet_options options;
  roster::context ctx = test::with_env().with_timeout(60s);
};

BOOST_FIXTURE_TEST_SUITE(meeting_in_cxx, three_members)

BOOST_AUTO_TEST_CASE(members_get_one_list_and_their_own_ranks) {
  const auto all = meet_all();
  const auto listed = test::must(loopback_rack{size}.resolve(ctx));
  for (std::size_t rank = 0; rank < size; ++rank) {
    BOOST_TEST((all[rank].cluster().spec() == listed.spec()));
    BOOST_TEST(test::must(all[rank].cluster().rank()) == static_cast<int>(rank));
    BOOST_TEST(all[rank].id() == all[0].id());
  }
}

BOOST_AUTO_TEST_CASE(each_meeting_has_an_id_of_its_own) {
  const std::string first = meet_all()[0].id();
  BOOST_TEST(meet_all()[0].id() != first);
}

BOOST_DATA_TEST_CASE(collectives_carry_any_bytes, boost::unit_test::data::make({false, true}),
                     signs) {
  if (signs) options.signer = roster::hmac_signer{"a secret"};
  auto all = meet_all();
  const std::vector<std::string> parts{std::string(roster::limits::shared_bytes, '\0'), "",
                                       "\x1b\xff"};
  for (auto& each : on_each([&](std::size_t rank) { return all[rank].all_gather(parts[rank]); })) {
    BOOST_TEST((test::must(each) == parts));
  }
  for (auto& each : on_each([&](std::size_t rank) { return all[rank].broadcast(parts[rank]); })) {
    BOOST_TEST((test::must(each) == parts[0]));
  }
}

// A leader that signed it for each member would fall silent meanwhile.
BOOST_AUTO_TEST_CASE(a_long_answer_is_signed_once_for_all_members) {
  struct counting_signer {
    std::string sign(std::string_view bytes) const {
      *signed_bytes += bytes.size();
      return inner.sign(bytes);
    }
    bool verify(std::string_view bytes, std::string_view tag) const {
      return inner.verify(bytes, tag);
    }

    roster::hmac_signer inner;
    std::shared_ptr<std::atomic<std::size_t>> signed_bytes;
  };
  const auto signed_bytes = std::make_shared<std::atomic<std::size_t>>(0);
  options.signer = counting_signer{roster::hmac_signer{"a secret"}, signed_bytes};
  auto all = meet_all();
  const std::string part(roster::limits::shared_bytes, 'x');
  for (auto& each : on_each([&](std::size_t rank) { return all[rank].all_gather(part); })) {
    BOOST_TEST(test::must(each).size() == size);
  }
  // Each part on its way to the leader, and once more in the answer.
  BOOST_TEST(signed_bytes->load() / part.size() == 2 * size);
}

BOOST_AUTO_TEST_CASE(nobody_passes_a_barrier_before_all_have_reached_it) {
  auto all = meet_all();
  std::atomic<std::size_t> arrived{0};
  const auto seen = on_each([&](std::size_t rank) {
    std::this_thread::sleep_for(50ms * rank);
    ++arrived;
    return all[rank].barrier().transform([&arrived] { return arrived.load(); });
  });
  for (const auto& each : seen) BOOST_TEST(test::must(each) == size);
}

BOOST_DATA_TEST_CASE(a_member_that_goes_at_once_takes_no_answer_with_it,
                     boost::unit_test::data::xrange(5), attempt) {
  const std::string id(roster::limits::shared_bytes, static_cast<char>(attempt));
  const auto got = on_each([&](std::size_t rank) {
    return meet_as(rank, ctx).and_then(
        [&id](roster::meeting peers) { return peers.broadcast(id); });
  });
  for (const auto& each : got) BOOST_TEST((test::must(each) == id));
}

BOOST_DATA_TEST_CASE(a_collective_names_a_member_that_has_gone, boost::unit_test::data::xrange(3U),
                     gone) {
  auto all = meet_all();
  all.erase(all.begin() + gone);
  const std::string name =
      "worker:" + std::to_string(gone) + " (127.0.0." + std::to_string(gone + 1);
  for (const auto& each : on_each([&](std::size_t i) { return all[i].barrier(); }, 2)) {
    test::fails(each, errc::unavailable, {"barrier: ", name});
  }
  test::fails(all[0].all_gather(""), errc::unavailable, {"all_gather: ", name});
}

BOOST_AUTO_TEST_CASE(a_collective_that_times_out_names_who_has_not_called_it) {
  auto all = meet_all();
  const auto failed = on_each(
      [&](std::size_t rank) { return all[rank].barrier(ctx.with_timeout(rank == 0 ? 2s : 60s)); },
      2);
  test::fails(failed[0], errc::timeout, {"still to call barrier: worker:2 (127.0.0.3)"});
  test::fails(failed[1], errc::unavailable, {"worker:0 (127.0.0.1) has reached its deadline"});
  BOOST_TEST(test::blamed(failed[0].error()) == "busy worker:2 127.0.0.3");
  BOOST_TEST(test::blamed(failed[1].error()) ==
             "timed_out worker:0 127.0.0.1, busy worker:2 127.0.0.3");
}

BOOST_AUTO_TEST_CASE(a_meeting_is_a_first_round_that_ends_when_a_member_goes) {
  auto all = meet_all();
  BOOST_TEST(all[0].round() == 1U);
  BOOST_TEST(!all[0].has_ended());
  all.pop_back();
  BOOST_TEST(test::is_readable(all[0].ended_descriptor(), 30s));
  BOOST_TEST(test::blamed(all[0].why_ended()) == "left worker:2 127.0.0.3");
}

BOOST_AUTO_TEST_CASE(members_that_call_different_collectives_all_hear_of_it) {
  auto all = meet_all();
  const auto failed = on_each([&](std::size_t rank) {
    return rank == 1 ? all[rank].broadcast("").transform([](const std::string&) {})
                     : all[rank].barrier();
  });
  for (const auto& each : failed)
    test::fails(each, errc::conflict, {"worker:1", "called broadcast", "called barrier"});
}

BOOST_AUTO_TEST_CASE(a_part_that_is_too_large_fails_on_every_member) {
  auto all = meet_all();
  const auto failed = on_each([&](std::size_t rank) {
    return all[rank].all_gather(std::string(rank == 1 ? roster::limits::shared_bytes + 1 : 1, 'x'));
  });
  test::fails(failed[1], errc::limit_exceeded, {"1048577 bytes"});
  test::fails(failed[0], errc::unavailable, {"worker:1"});
}

BOOST_AUTO_TEST_CASE(a_gather_has_a_limit_for_all_parts_together) {
  namespace protocol = roster::detail::protocol;
  protocol::proposal list{};
  list.entries = protocol::share_entries(std::vector<protocol::entry>(17, {"worker"}));
  protocol::collective gather{std::make_shared<protocol::proposal>(list)};
  const protocol::contribute part{protocol::collective_kind::all_gather,
                                  {std::string(roster::limits::shared_bytes, 'x')}};
  for (std::size_t rank = 0; rank < 16; ++rank) BOOST_TEST(!gather.add(rank, part));
  const auto refused = gather.add(16, part).value_or(protocol::stop{});
  test::fails(result<void>{protocol::error_of(refused)}, errc::limit_exceeded, {"16777216"});
}

BOOST_AUTO_TEST_CASE(a_member_that_is_busy_elsewhere_is_not_taken_for_gone) {
  options.heartbeat_timeout = 1500ms;
  auto all = meet_all();
  std::this_thread::sleep_for(2s);
  for (const auto& each : on_each([&](std::size_t rank) { return all[rank].barrier(); })) {
    BOOST_TEST(each.has_value());
  }
}

BOOST_AUTO_TEST_CASE(a_wait_can_be_cancelled_and_says_who_was_missing) {
  const roster::cancellation stop;
  options.on_progress = [stop](const roster::wait_progress& now) {
    if (now.ready == 1 && now.summary.find("refusing") != std::string::npos) stop.cancel();
  };
  test::fails(meet_as(0, ctx.with_cancellation(stop)), errc::cancelled,
              {"1 of 3 members", "refusing connections: worker:1 (127.0.0.2:"});
}

BOOST_AUTO_TEST_CASE(a_timeout_blames_those_whom_its_message_begins_with) {
  const roster::detail::time_point start{1s};
  roster::detail::protocol::progress_report report;
  report.update({2, 3, "oak"}, start, {{roster::member_fault::missing, "worker", 2, "oak"}});
  report.update({1, 3, "fir"}, start, {{roster::member_fault::missing, "worker", 1, "fir"}});
  for (const auto age : {1000ms, 4700ms, 9000ms}) {
    BOOST_TEST(report.members(start + age).at(0).host == report.summary(start + age).substr(0, 3));
  }
}

BOOST_AUTO_TEST_CASE(a_policy_is_called_on_the_callers_thread_and_may_throw) {
  options.lead = true;
  BOOST_CHECK_THROW(
      (void)roster::meet(roster::resolver{test::metered_thrower{}}, options_of(0), ctx),
      std::runtime_error);
}

BOOST_AUTO_TEST_CASE(a_secret_in_the_environment_is_never_passed_over) {
  test::fails(meet_as(0, test::with_env({{"ROSTER_SECRET", "hunter2"}})), errc::invalid_input,
              {"ROSTER_SECRET", "hmac_signer"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace meet_test
