#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <utility>

#include <roster/os/detail/descriptor.hpp>
#include <roster/result.hpp>

namespace roster::detail {

/// A free TCP port, kept from other programs on every address of IPv4 and IPv6. It is bound but not
/// listening, so a server that sets `SO_REUSEADDR`, as the frameworks do, can still take it.
class held_port {
 public:
  /// Has the system choose the port.
  static result<held_port> reserve() {
    sockaddr_in6 both{};
    both.sin6_family = AF_INET6;
    if (descriptor bound = bind_any(AF_INET6, both))
      return held_port{std::move(bound), ntohs(both.sin6_port)};
    sockaddr_in old{};
    old.sin_family = AF_INET;
    if (descriptor bound = bind_any(AF_INET, old))
      return held_port{std::move(bound), ntohs(old.sin_port)};
    return system_failure("reserve", "a port for the coordinator");
  }

  /// The port.
  std::uint16_t number() const noexcept { return number_; }

 private:
  held_port(descriptor bound, std::uint16_t number) : socket_{std::move(bound)}, number_{number} {}

  template <class Address>
  static descriptor bind_any(int family, Address& where) {
    descriptor bound{::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    if (!bound) return bound;
    const int no = 0;
    const int yes = 1;
    if (family == AF_INET6) ::setsockopt(bound.get(), IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no);
    auto* const plain = reinterpret_cast<sockaddr*>(&where);
    socklen_t size = sizeof where;
    // Reuse is allowed only after the choice, because otherwise the system might choose a port that
    // is already held.
    const bool held = ::bind(bound.get(), plain, size) == 0 &&
                      ::setsockopt(bound.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) == 0 &&
                      ::getsockname(bound.get(), plain, &size) == 0;
    return held ? std::move(bound) : descriptor{};
  }

  descriptor socket_;
  std::uint16_t number_;
};

}  // namespace roster::detail
