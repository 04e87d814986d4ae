#include <chrono>

#include <roster/meeting/detail/progress_report.hpp>

#include "support/test.hpp"

namespace timeouts_test {

// Three of four members have come, and then one of them gives up.
struct thinning_meeting {
  thinning_meeting() {
    memory.update({3, 4, "d is untried"}, at(0));
    memory.update({3, 4, "d is missing"}, at(1));
    memory.update({2, 4, "c and d are missing"}, at(100));
  }

  static roster::detail::time_point at(int second) {
    return roster::detail::time_point{std::chrono::seconds{second}};
  }

  roster::detail::protocol::progress_report memory;
};

BOOST_FIXTURE_TEST_SUITE(meeting_timeouts, thinning_meeting)

BOOST_AUTO_TEST_CASE(one_that_has_only_just_given_up_is_not_blamed) {
  BOOST_TEST(memory.summary(at(101)) == "d is missing");
}

BOOST_AUTO_TEST_CASE(one_that_left_earlier_does_not_hide_who_never_came) {
  BOOST_TEST(memory.summary(at(130)) == "c and d are missing; 30 s ago it was: d is missing");
}

BOOST_AUTO_TEST_CASE(the_past_is_dropped_once_as_many_have_come_again) {
  memory.update({3, 4, "c is missing"}, at(110));
  BOOST_TEST(memory.summary(at(130)) == "c is missing");
}

BOOST_AUTO_TEST_CASE(the_past_is_dropped_once_the_job_has_started) {
  memory.update({0, 0, "it has started"}, at(101));
  BOOST_TEST(memory.summary(at(102)) == "it has started");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace timeouts_test
