#include <string>

#include <roster/run/detail/process/reaper_message.hpp>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(reaper_messages)

using roster::detail::reaper_message;

BOOST_AUTO_TEST_CASE(a_message_is_taken_only_once_all_of_it_has_come) {
  reaper_message sent{reaper_message::type::start, 7, -1, 9, "why"};
  sent.plan.command = {"/bin/sh", {"", "a b"}, {{"A", "b=c"}, {"EMPTY", ""}}};
  sent.plan.unset = {"B"};
  std::string bytes;
  append_reaper_message(bytes, sent);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    std::string part = bytes.substr(0, size);
    BOOST_TEST(!roster::detail::take_reaper_message(part));
    BOOST_TEST(part.size() == size);
  }

  std::string two = bytes + bytes;
  const auto taken = roster::detail::take_reaper_message(two);
  BOOST_TEST_REQUIRE(taken.has_value());
  BOOST_TEST(two == bytes);
  BOOST_TEST((taken->plan.command.environment == sent.plan.command.environment));
  std::string again;
  append_reaper_message(again, *taken);
  BOOST_TEST(again == bytes);
}

BOOST_AUTO_TEST_SUITE_END()
