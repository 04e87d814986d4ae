#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <roster/detail/text.hpp>
#include <roster/os/detail/descriptor.hpp>
#include <roster/os/read_file.hpp>
#include <roster/result.hpp>

namespace roster::detail {

/// The ports from `first` up to, but not including, `end`.
struct port_range {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
};

/// Ports that the kernel gives to no socket unless it is asked for that very number, and on which
/// services seldom listen. `ephemeral` is the text of `ip_local_port_range`.
inline port_range unassigned_ports(std::string_view ephemeral) {
  constexpr std::uint32_t enough = 500;
  constexpr port_range quiet_below{20000, 29000};  // Short of torchrun's, and of the NodePorts.
  const auto lowest = parse_unsigned(take_word(ephemeral), 65535);
  const auto highest = parse_unsigned(take_word(ephemeral), 65535);
  if (!lowest || !highest) return {};
  if (*highest + enough < 65536) return {static_cast<std::uint32_t>(*highest) + 1, 65536};
  return *lowest >= quiet_below.end ? quiet_below : port_range{};
}

/// A free TCP port that stays free until a worker binds it, however long that takes.
///
/// A bound socket cannot hold it for that long, since it would also shut out a server that does not
/// set `SO_REUSEADDR`. So the port is one that the kernel never hands out, and a lock keeps it from
/// the host's other agents.
class held_port {
 public:
  static result<held_port> reserve() {
    return reserve(
        unassigned_ports(os::read_file("/proc/sys/net/ipv4/ip_local_port_range").value_or({})));
  }

  /// If none of `wanted` is free, the kernel chooses.
  static result<held_port> reserve(port_range wanted) {
    constexpr std::uint32_t attempts = 500;
    const std::uint32_t count = wanted.end - wanted.first;
    std::uint32_t start = 0;
    if (::getentropy(&start, sizeof start) != 0) return system_failure("get", "random bytes");
    held_port held;
    for (std::uint32_t i = 0; i < count && i < attempts; ++i) {
      const auto number = static_cast<std::uint16_t>(wanted.first + (start % count + i) % count);
      held.lock_ = lock(number);
      if (held.lock_ && held.bind_all(number)) return held;
    }
    held.lock_ = descriptor{};
    if (held.bind_all(0)) return held;
    return system_failure("reserve", "a port for the coordinator");
  }

  std::uint16_t number() const noexcept { return number_; }

  /// From now on a server can bind it.
  void open_to_workers() {
    socket_ = descriptor{};
    if (lock_) return;
    // The kernel may hand this one out, but not to an outgoing connection while anything is bound
    // to it. This shuts out only a server on IPv6 that does not set SO_REUSEADDR.
    socket_ = descriptor{::socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    const int yes = 1;
    ::setsockopt(socket_.get(), IPPROTO_IPV6, IPV6_V6ONLY, &yes, sizeof yes);
    ::setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    sockaddr_in6 six{AF_INET6, htons(number_), 0, in6addr_any, 0};
    if (!bind_to(socket_, six)) socket_ = descriptor{};
  }

 private:
  held_port() = default;

  // Abstract names belong to the network namespace, as ports do, and go with their process.
  static descriptor lock(std::uint16_t number) {
    descriptor named{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    sockaddr_un where{AF_UNIX, {}};
    const std::string name = cat("roster/port/", number);
    name.copy(where.sun_path + 1, name.size());
    const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());
    if (::bind(named.get(), reinterpret_cast<sockaddr*>(&where), size) != 0) return descriptor{};
    return named;
  }

  // On every address of IPv4 and IPv6.
  bool bind_all(std::uint16_t number) {
    socket_ = descriptor{::socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    if (socket_) {
      const int no = 0;
      ::setsockopt(socket_.get(), IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof no);
      sockaddr_in6 both{AF_INET6, htons(number), 0, in6addr_any, 0};
      const bool is_bound = bind_to(socket_, both);
      number_ = ntohs(both.sin6_port);
      return is_bound;
    }
    socket_ = descriptor{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    sockaddr_in old{AF_INET, htons(number), {}, {}};
    const bool is_bound = socket_ && bind_to(socket_, old);
    number_ = ntohs(old.sin_port);
    return is_bound;
  }

  template <class Address>
  static bool bind_to(const descriptor& socket, Address& where) {
    auto* const plain = reinterpret_cast<sockaddr*>(&where);
    socklen_t size = sizeof where;
    return ::bind(socket.get(), plain, size) == 0 && ::getsockname(socket.get(), plain, &size) == 0;
  }

  descriptor socket_;
  descriptor lock_;
  std::uint16_t number_ = 0;
};

}  // namespace roster::detail
