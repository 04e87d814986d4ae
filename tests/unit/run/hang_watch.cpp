#include <chrono>
#include <optional>
#include <vector>

#include <roster/run/detail/health/hang_watch.hpp>

#include "support/test.hpp"

namespace {

using namespace std::chrono_literals;
using namespace roster::detail;

/// A job of one host, on a clock of its own.
struct watched_job {
  explicit watched_job(const roster::run_options& options = {}) : watch{options} {
    watch.begin(1, now);
  }

  void print() {
    said.has_progressed = true;
    ++said.marks;
    printed_at = now;
  }

  void stay_silent(duration length) {
    const time_point until = now + length;
    while (watch.due() <= until) {
      now = watch.due();
      const health_question asked = watch.ask(now);
      ++questions;
      if (asked.step == health_step::warn) warnings.push_back(asked.hang.value().silence);
      if (asked.step == health_step::end) ended_after = asked.hang.value().silence;
      if (asked.hang) continue;
      said.silence = now - printed_at;
      watch.take({0, true, {protocol::pack(said)}, silent}, now);
    }
    now = until;
  }

  void step(duration length, int times = 1) {
    for (int i = 0; i < times; ++i) {
      print();
      stay_silent(length);
    }
  }

  hang_watch watch;
  time_point now;
  time_point printed_at;
  health_answer said;
  protocol::member_group silent;
  int questions = 0;
  std::vector<duration> warnings;
  std::optional<duration> ended_after;
};

roster::run_options with_timeout(duration limit) {
  roster::run_options options;
  options.hang_timeout = limit;
  return options;
}

BOOST_AUTO_TEST_SUITE(hang_watch)

BOOST_AUTO_TEST_CASE(by_default_a_silence_gets_one_warning_and_ends_nothing) {
  watched_job job;
  job.step(1s, 3600);
  BOOST_TEST(job.warnings.empty());
  BOOST_TEST(job.questions <= 3600 / 15);
  job.step(24h);
  BOOST_TEST((job.warnings == std::vector<duration>{3min} && !job.ended_after));
}

BOOST_AUTO_TEST_CASE(a_start_may_take_five_times_as_long_and_is_not_the_rhythm) {
  watched_job job;
  job.stay_silent(14min);
  job.step(4min);
  BOOST_TEST((job.warnings == std::vector<duration>{3min}));
  job.watch.begin(2, job.now);
  job.said = {};
  job.stay_silent(16min);
  BOOST_TEST(job.warnings.size() == 2U);
}

BOOST_AUTO_TEST_CASE(a_slow_rhythm_puts_the_warning_off) {
  watched_job job;
  job.step(2min, 3);
  job.step(8min);
  BOOST_TEST(job.warnings.empty());
  job.step(1h);
  BOOST_TEST(job.warnings.size() == 1U);
}

BOOST_AUTO_TEST_CASE(one_stall_hides_no_other_but_steps_that_are_always_slow_are_learnt) {
  watched_job job;
  job.step(10min, 20);
  BOOST_TEST(job.warnings.size() == 2U);
}

BOOST_AUTO_TEST_CASE(the_timeout_is_met_exactly_whatever_the_rhythm) {
  watched_job job{with_timeout(300s)};
  job.step(299s, 5);
  BOOST_TEST(!job.ended_after);
  job.step(1h);
  BOOST_TEST((job.ended_after == 300s));
}

BOOST_AUTO_TEST_CASE(an_excuse_restarts_the_clock) {
  watched_job job{with_timeout(60s)};
  job.said.is_excused = true;
  job.step(1h);
  job.said.is_excused = false;
  job.stay_silent(50s);
  BOOST_TEST(!job.ended_after);
  job.stay_silent(20s);
  BOOST_TEST(job.ended_after.has_value());
}

BOOST_AUTO_TEST_CASE(a_host_that_does_not_answer_may_be_making_progress) {
  watched_job job{with_timeout(60s)};
  job.silent.count = 1;
  job.step(1h);
  BOOST_TEST((!job.ended_after && job.warnings.empty()));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
