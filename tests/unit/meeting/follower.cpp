// Orders of events that the simulation is unlikely to meet.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <variant>

#include <roster/meeting/detail/state/follower.hpp>

#include "support/test.hpp"

namespace lone_follower {

namespace protocol = roster::detail::protocol;
using roster::detail::duration;
using std::chrono::seconds;

protocol::config config_of_host() {
  protocol::config own;
  own.by_host = true;
  own.heartbeat_timeout = seconds{100};
  own.judge_failure = [](const protocol::failed_round&) { return protocol::failure_decision{}; };
  return own;
}

struct following {
  following() { member.follow(1, {}, 0, now); }

  template <class Notice>
  std::ptrdiff_t count_told() const {
    const auto is_it = [](const auto& each) { return std::holds_alternative<Notice>(each); };
    return std::count_if(out.notices.begin(), out.notices.end(), is_it);
  }

  /// As a leader reads it.
  template <class Message>
  Message last_sent() const {
    return protocol::unpack<Message>(protocol::pack(std::get<Message>(*out.actions.back().said)));
  }

  const protocol::config own = config_of_host();
  protocol::outbox out;
  protocol::follower member{own, 7, out};
  roster::detail::time_point now{seconds{1}};
};

BOOST_FIXTURE_TEST_SUITE(a_follower, following)

BOOST_AUTO_TEST_CASE(that_takes_over_gives_its_program_what_the_leader_owed) {
  member.requests().ask(protocol::survey{1, {}, seconds{5}});
  member.receive(protocol::stop{protocol::stop_cause::failed}, now);
  member.receive(protocol::take_over{1}, now);
  member.follow(3, {}, 0, now);
  BOOST_TEST(count_told<protocol::verdict>() == 1);
  BOOST_TEST(count_told<protocol::survey_result>() == 1);
}

BOOST_AUTO_TEST_CASE(asks_a_new_leader_only_for_the_rest_of_its_pause) {
  member.become_ready(1, {"", {}, seconds{30}});
  member.tick(now);
  member.follow(3, {}, 0, now + seconds{20});
  BOOST_TEST((last_sent<protocol::ready>().pause == seconds{10}));
  member.follow(5, {}, 0, now + seconds{40});
  BOOST_TEST((last_sent<protocol::ready>().pause == duration{}));
}

BOOST_AUTO_TEST_CASE(does_not_lose_a_short_patience_on_the_wire) {
  for (const duration patience : {duration{1}, duration{-1}}) {
    member.requests().ask(protocol::survey{1, {}, patience});
    BOOST_TEST((last_sent<protocol::survey>().patience == std::chrono::microseconds{1}));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace lone_follower
