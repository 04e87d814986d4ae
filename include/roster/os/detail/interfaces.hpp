#pragma once

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <sys/socket.h>

#include <string>
#include <vector>

#include <roster/os/detail/descriptor.hpp>
#include <roster/os/machine.hpp>

namespace roster::detail {

/// The interface, other than loopback, that has an IP address; or empty.
inline std::string interface_with(const std::string& ip) {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return {};
  std::string name;
  for (const ifaddrs* each = first; each != nullptr && name.empty(); each = each->ifa_next) {
    std::vector<std::string> own;
    add_ip(own, each->ifa_addr);
    if (!own.empty() && own[0] == ip && (each->ifa_flags & IFF_LOOPBACK) == 0)
      name = each->ifa_name;
  }
  ::freeifaddrs(first);
  return name;
}

/// The interface by which an IP address is reached; or empty. Nothing is sent: connecting a
/// datagram socket only chooses its route.
inline std::string interface_towards(const std::string& ip) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_DGRAM;
  hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  addrinfo* peer = nullptr;
  if (::getaddrinfo(ip.c_str(), "9", &hints, &peer) != 0) return {};
  const descriptor probe{::socket(peer->ai_family, SOCK_DGRAM, 0)};
  sockaddr_storage local{};
  auto* any = static_cast<sockaddr*>(static_cast<void*>(&local));
  socklen_t size = sizeof local;
  std::vector<std::string> own;
  if (probe && ::connect(probe.get(), peer->ai_addr, peer->ai_addrlen) == 0 &&
      ::getsockname(probe.get(), any, &size) == 0) {
    add_ip(own, any);
  }
  ::freeaddrinfo(peer);
  return own.empty() ? std::string{} : interface_with(own[0]);
}

}  // namespace roster::detail
