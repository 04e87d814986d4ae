#include <vector>

#include <roster/source/dns.hpp>

#include "support/test.hpp"

// Nothing here asks a name server; tests/interop/test_dns.py does.
BOOST_AUTO_TEST_SUITE(dns_names)

using roster::errc;

// A question for "_s", a CNAME, and an SRV record whose target "oak._s" is compressed.
const std::vector<unsigned char> reply{
    0,    1,  0x81, 0x80, 0, 1,  0, 2,   0,  0,   0,    0,             // header
    2,    95, 115,  0,    0, 33, 0, 1,                                 // question
    0xc0, 12, 0,    5,    0, 1,  0, 0,   0,  9,   0,    2,  0xc0, 12,  // CNAME
    0xc0, 12, 0,    33,   0, 1,  0, 0,   0,  9,   0,    12,            // SRV
    0,    0,  0,    0,    1, 2,  3, 111, 97, 107, 0xc0, 12};

BOOST_AUTO_TEST_CASE(srv_records_are_read_past_aliases) {
  BOOST_TEST(test::must(roster::detail::parse_srv_reply(reply)) ==
             std::vector<std::string>{"oak._s:258"});
}

BOOST_AUTO_TEST_CASE(part_of_a_reply_is_never_a_list) {
  for (auto part = reply; !part.empty();) {
    part.pop_back();
    test::fails(roster::detail::parse_srv_reply(part), errc::bad_reply);
  }
  auto marked = reply;
  marked[2] = 0x83;
  test::fails(roster::detail::parse_srv_reply(marked), errc::bad_reply, {"cut short"});
}

BOOST_AUTO_TEST_CASE(what_is_no_name_is_refused) {
  for (const char* name : {"", "a b", "oak:0", "127.0.0.1"}) {
    test::fails(roster::dns{{name}}.resolve({}), errc::invalid_input, {name});
  }
}

BOOST_AUTO_TEST_SUITE_END()
