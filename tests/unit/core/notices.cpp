#include <chrono>
#include <memory>
#include <vector>

#include <roster/detail/notices_of.hpp>
#include <roster/resolver.hpp>
#include <roster/source/any_policy.hpp>
#include <roster/source/cached.hpp>
#include <roster/source/first_of.hpp>
#include <roster/source/merge.hpp>

#include "support/notices.hpp"
#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(notices)

struct silent {
  roster::result<roster::resolution> resolve(const roster::context& /*ctx*/) const {
    return roster::error{roster::errc::absent, "not here"};
  }
};

struct telling : silent {
  std::shared_ptr<test::notice_answer> says =
      std::make_shared<test::notice_answer>(test::no_notice());

  roster::notice_reader notices() const {
    return [said = says](const roster::context& /*ctx*/) { return *said; };
  }
};

template <class Policy>
roster::notice_reader reader_for(Policy policy) {
  return roster::detail::notices_of(roster::resolver{std::move(policy)}.policy());
}

BOOST_AUTO_TEST_CASE(a_policy_without_the_hook_has_no_reader) {
  BOOST_TEST(!reader_for(silent{}));
  BOOST_TEST(!reader_for(roster::any_policy{roster::merge{silent{}, roster::first_of{silent{}}}}));
  BOOST_TEST(!reader_for(roster::cached{silent{}, std::chrono::hours{1}}));
}

BOOST_AUTO_TEST_CASE(every_wrapper_passes_the_reader_on) {
  const telling inner;
  const auto read = reader_for(roster::any_policy{roster::cached{
      roster::first_of{silent{}, roster::merge{std::vector{inner}}}, std::chrono::hours{1}}});
  BOOST_TEST(test::in_words(read({})) == "none");
  *inner.says = test::notice_in("preemption", 2);
  BOOST_TEST(test::in_words(read({})) == "preemption in 2 min");
}

BOOST_AUTO_TEST_CASE(the_earliest_wins_and_a_failure_changes_nothing) {
  const telling one;
  const telling other;
  const auto read = reader_for(roster::merge{one, other});
  *one.says = test::notice_in("maintenance", 60);
  *other.says = test::notice_in("preemption", 2);
  BOOST_TEST(test::in_words(read({})) == "preemption in 2 min");
  *other.says = roster::error{roster::errc::unavailable, "down"};
  BOOST_TEST(test::in_words(read({})) == "preemption in 2 min");
}

BOOST_AUTO_TEST_CASE(a_failing_part_does_not_hide_a_withdrawal) {
  const telling elsewhere;
  const telling broken;
  const telling sound;
  const auto read = reader_for(roster::merge{elsewhere, broken, sound});
  *elsewhere.says = roster::error{roster::errc::absent, "another cloud"};
  *broken.says = roster::error{roster::errc::unavailable, "down"};
  *sound.says = test::notice_in("maintenance", 60);
  BOOST_TEST(test::in_words(read({})) == "maintenance in 60 min");
  *sound.says = test::no_notice();
  BOOST_TEST(test::in_words(read({})) == "none");
  BOOST_TEST(test::in_words(read({})) == "failed");
}

BOOST_AUTO_TEST_SUITE_END()
