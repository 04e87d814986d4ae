#include <roster/run/detail/held_port.hpp>

#include <cstdint>

#include "support/test.hpp"

BOOST_AUTO_TEST_SUITE(holding_a_port)

using roster::detail::descriptor;
using roster::detail::held_port;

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

BOOST_AUTO_TEST_CASE(a_held_port_is_only_for_a_server_that_allows_reuse) {
  const held_port held = test::must(held_port::reserve());
  BOOST_TEST(test::must(held_port::reserve()).number() != held.number());
  BOOST_TEST(!can_serve(AF_INET, held.number(), 0));
  BOOST_TEST(!can_serve(AF_INET6, held.number(), 0));
  BOOST_TEST(can_serve(AF_INET, held.number(), 1));
  const bool has_ipv6 = can_serve(AF_INET6, 0, 0);
  BOOST_TEST(can_serve(AF_INET6, held.number(), 1) == has_ipv6);
}

BOOST_AUTO_TEST_SUITE_END()
