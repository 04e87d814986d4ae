#include <arpa/inet.h>

#include <roster/address.hpp>

#include "fuzz/target.hpp"

namespace fuzz::address {

void compare_with_libc(const std::string& text) {
  // inet_pton knows no zones, and stops at a NUL.
  if (text.find('%') != std::string::npos || text.find('\0') != std::string::npos) return;
  in6_addr bytes{};
  require(roster::detail::is_ipv4(text) == (::inet_pton(AF_INET, text.c_str(), &bytes) == 1),
          "roster and libc agree on IPv4");
  require(roster::detail::is_ipv6(text) == (::inet_pton(AF_INET6, text.c_str(), &bytes) == 1),
          "roster and libc agree on IPv6");
}

void run(std::string_view text) {
  compare_with_libc(std::string{text});
  const auto where = roster::parse_address(text, 2222);
  if (!accepted(where)) return;
  const auto again = roster::parse_address(to_string(*where));
  require(again && again->host == where->host && again->port == where->port,
          "what is written reads back");
}

const target self{"address",
                  {"grpc://oak.example.:2222", "10.0.0.1", "[fe80::1%eth0]:65535", "::ffff:1.2.3.4",
                   "1:2:3:4:5:6:7:8"},
                  run};

}  // namespace fuzz::address
