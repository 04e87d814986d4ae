#include <roster/address.hpp>

#include <string_view>
#include <utility>

#include <roster/detail/name_order.hpp>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(addresses)

BOOST_AUTO_TEST_CASE(every_spelling_becomes_host_and_port) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"oak", "oak:70"},
      {" oak:1 ", "oak:1"},
      {"grpc://oak.example.com.:65535", "oak.example.com.:65535"},
      {"10.0.0.1", "10.0.0.1:70"},
      {"2001:db8::7", "[2001:db8::7]:70"},
      {"[::1]", "[::1]:70"},
      {"::", "[::]:70"},
      {"[fe80::1%eth0]:5", "[fe80::1%eth0]:5"},
      {"[::ffff:10.0.0.1]:5", "[::ffff:10.0.0.1]:5"},
      {"1:2:3:4:5:6:7:8", "[1:2:3:4:5:6:7:8]:70"}};
  for (const auto& [text, expected] : cases) {
    BOOST_TEST(to_string(test::must(roster::parse_address(text, 70))) == expected);
  }
}

BOOST_AUTO_TEST_CASE(a_bad_address_is_quoted) {
  for (const std::string_view text : {"",
                                      ":1",
                                      "oak:",
                                      "oak:0",
                                      "oak:65536",
                                      "oak:-1",
                                      "oak:1x",
                                      "oak:1:2",
                                      "http://oak:1",
                                      "grpc//oak:1",
                                      "oak fir",
                                      "a..b",
                                      "-oak",
                                      "2222",
                                      "10.0.0",
                                      "10.0.0.256",
                                      "10.0.0.010",
                                      "[oak]:1",
                                      "[::1",
                                      "[::1]1",
                                      "1::2::3",
                                      "1:2:3:4:5:6:7:8:9",
                                      "[1:::2]",
                                      "[1:2:]",
                                      "$(id)"}) {
    BOOST_TEST_CONTEXT(text) {
      test::fails(roster::parse_address(text, 70), roster::errc::invalid_input, {text});
    }
  }
  test::fails(roster::parse_address("oak"), roster::errc::invalid_input, {"no port"});
  test::fails(roster::parse_address("oak\x1b:1"), roster::errc::invalid_input, {"oak\\x1b"});
}

BOOST_AUTO_TEST_CASE(names_order_their_numbers_by_value) {
  const std::string_view rising[] = {"elm",   "elm-1", "elm0",
                                     "elm02", "elm2",  "elm2a",
                                     "elm9",  "elm10", "elm99999999999999999999",
                                     "elmx",  "r1n2",  "r1n10",
                                     "r2n1"};
  for (const std::string_view& a : rising) {
    for (const std::string_view& b : rising) {
      BOOST_TEST(roster::detail::name_less(a, b) == (&a < &b), a << " and " << b);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
