#include <roster/run/detail/agent/held_port.hpp>

#include <cstdint>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(holding_a_port)

using roster::detail::descriptor;
using roster::detail::held_port;
using roster::detail::port_range;

bool can_serve(int family, std::uint16_t port, int reuse) {
  const descriptor server{::socket(family, SOCK_STREAM, 0)};
  ::setsockopt(server.get(), SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse);
  const sockaddr_in old{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  const sockaddr_in6 six{AF_INET6, htons(port), 0, in6addr_loopback, 0};
  const int status =
      family == AF_INET ? ::bind(server.get(), reinterpret_cast<const sockaddr*>(&old), sizeof old)
                        : ::bind(server.get(), reinterpret_cast<const sockaddr*>(&six), sizeof six);
  return status == 0 && ::listen(server.get(), 1) == 0;
}

BOOST_AUTO_TEST_CASE(any_server_can_bind_a_held_port_once_workers_start) {
  const bool has_ipv6 = can_serve(AF_INET6, 0, 0);
  for (const port_range range : {port_range{62000, 63000}, port_range{}}) {
    held_port held = test::must(held_port::reserve(range));
    BOOST_TEST(!can_serve(AF_INET, held.number(), 0));
    BOOST_TEST(!can_serve(AF_INET6, held.number(), 0));
    held.open_to_workers();
    BOOST_TEST(can_serve(AF_INET, held.number(), 0));
    BOOST_TEST(can_serve(AF_INET6, held.number(), 1) == has_ipv6);
    if (range.end != 0) BOOST_TEST(can_serve(AF_INET6, held.number(), 0) == has_ipv6);
  }
}

BOOST_AUTO_TEST_CASE(no_other_agent_gets_it_before_the_workers_have_bound_it) {
  held_port held = test::must(held_port::reserve({62000, 63000}));
  held.open_to_workers();
  const port_range only_that{held.number(), held.number() + 1U};
  BOOST_TEST(test::must(held_port::reserve(only_that)).number() != held.number());
}

BOOST_AUTO_TEST_CASE(it_is_not_one_that_the_kernel_hands_out) {
  using roster::detail::unassigned_ports;
  BOOST_TEST(unassigned_ports("32768\t60999\n").first == 61000U);
  BOOST_TEST(unassigned_ports("49152\t65535\n").end == 29000U);
  BOOST_TEST(unassigned_ports("1024\t65535\n").end == 0U);
  BOOST_TEST(unassigned_ports("").end == 0U);
}

BOOST_AUTO_TEST_SUITE_END()
