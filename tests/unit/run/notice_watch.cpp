#include <chrono>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <roster/detail/pause.hpp>
#include <roster/run/detail/health/notice_watch.hpp>

#include "support/notices.hpp"
#include "support/test.hpp"
#include "support/warning_log.hpp"

BOOST_AUTO_TEST_SUITE(notice_watch)

using watch = roster::detail::notice_watch;

roster::error outage() {
  return {roster::errc::unavailable, "HTTP 503"};
}

/// Watches a reader that gives these answers and then hangs, and returns the changes.
std::string changes_in(const std::vector<test::notice_answer>& answers,
                       const roster::context& ctx = {},
                       roster::clock::duration lasting_failure = {}) {
  roster::detail::mailbox<bool> hanging;
  std::size_t next = 0;
  const auto reader = [&](const roster::context& bounded) {
    if (next < answers.size()) return answers[next++];
    hanging.put(true);
    roster::detail::pause_until(bounded, roster::clock::time_point::max());
    return test::notice_in("too late", 0);
  };
  std::string changes;
  const auto note = [&changes](const std::optional<roster::end_notice>& notice) {
    changes += test::in_words(notice) + "; ";
  };
  watch watching{reader, ctx, note, {{}, lasting_failure}};
  BOOST_TEST(hanging.take(std::chrono::seconds{60}).has_value());
  watching.close();
  return changes;
}

BOOST_AUTO_TEST_CASE(only_changes_are_told) {
  const auto far = test::notice_in("maintenance", 60);
  BOOST_TEST(
      changes_in({test::no_notice(), far, far, test::notice_in("maintenance", 5), far,
                  test::notice_in("scale-in", -2), test::notice_in("scale-in", -1),
                  test::notice_in("preemption", -1), test::no_notice(), test::no_notice()}) ==
      "maintenance in 60 min; maintenance in 5 min; maintenance in 60 min; scale-in now; "
      "preemption now; none; ");
}

BOOST_AUTO_TEST_CASE(a_failure_neither_gives_nor_withdraws_a_notice) {
  const auto far = test::notice_in("maintenance", 60);
  const roster::error absent{roster::errc::absent, "gone"};
  BOOST_TEST(changes_in({outage(), far, outage(), absent, far}) == "maintenance in 60 min; ");
}

BOOST_AUTO_TEST_CASE(only_a_lasting_failure_is_worth_one_warning) {
  test::warning_log warnings;
  const roster::error absent{roster::errc::absent, "another cloud"};
  changes_in({absent, absent}, warnings.attached_to({}));
  changes_in({outage(), outage()}, warnings.attached_to({}), std::chrono::hours{1});
  BOOST_TEST(warnings.text() == "");
  changes_in({outage(), outage(), outage()}, warnings.attached_to({}));
  BOOST_TEST(warnings.text() ==
             "a notice of this machine's end may be missed, but the job goes on: HTTP 503\n");
}

BOOST_AUTO_TEST_CASE(closing_ends_a_pause_even_after_an_exception) {
  roster::detail::mailbox<std::string> logged;
  const auto ctx = roster::context{}.with_log(
      [&logged](roster::log_level, std::string_view line) { logged.put(std::string{line}); });
  const auto reader = [](const roster::context&) -> test::notice_answer {
    throw std::runtime_error{"a user's mistake"};
  };
  const watch watching{reader, ctx, {}, {std::chrono::hours{24}, {}}};
  BOOST_TEST(logged.take(std::chrono::seconds{60}).has_value());
}

BOOST_AUTO_TEST_CASE(an_empty_reader_is_never_called) {
  test::warning_log warnings;
  watch watching{{}, warnings.attached_to({}), {}, {{}, {}}};
  watching.close();
  watching.close();
  BOOST_TEST(warnings.text() == "");
}

BOOST_AUTO_TEST_SUITE_END()
