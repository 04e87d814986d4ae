#pragma once

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <roster/address.hpp>
#include <roster/context.hpp>
#include <roster/os/detail/descriptor.hpp>

// Non-blocking TCP sockets. If a returned socket is not open, errno says why.
namespace roster::detail::protocol {

inline void set_option(const descriptor& socket, int level, int name, int value) {
  ::setsockopt(socket.get(), level, name, &value, sizeof value);
}

/// Opens a socket, and keeps it if `use(socket, address)` succeeds.
template <class Use>
descriptor open_socket(const std::string& ip, std::uint16_t port, Use use) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  addrinfo* found = nullptr;
  if (::getaddrinfo(ip.c_str(), cat(port).c_str(), &hints, &found) != 0) {
    errno = EADDRNOTAVAIL;
    return descriptor{};
  }
  descriptor socket{::socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  const bool works = socket && use(socket, *found);
  const int cause = errno;
  ::freeaddrinfo(found);
  if (!works) socket = descriptor{};
  errno = cause;
  return socket;
}

/// An empty `ip` is every address of both families.
inline descriptor listen_at(const std::string& ip, std::uint16_t port) {
  const auto listens = [](const descriptor& socket, const addrinfo& where) {
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    if (where.ai_family == AF_INET6) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    return ::bind(socket.get(), where.ai_addr, where.ai_addrlen) == 0 &&
           ::listen(socket.get(), SOMAXCONN) == 0;
  };
  descriptor socket = open_socket(ip.empty() ? "::" : ip, port, listens);
  const bool lacks_ipv6 = !socket && ip.empty() && errno != EADDRINUSE;
  return lacks_ipv6 ? open_socket("0.0.0.0", port, listens) : std::move(socket);
}

inline std::uint16_t own_port(const descriptor& socket) {
  sockaddr_in6 where{};  // Both families have the port in the same place.
  socklen_t size = sizeof where;
  ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&where), &size);
  return ntohs(where.sin6_port);
}

inline descriptor start_connecting(const std::string& ip, std::uint16_t port) {
  return open_socket(ip, port, [](const descriptor& socket, const addrinfo& where) {
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    // Without this, no listener could use the port that the system picks for this end until a while
    // after it closes.
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    return ::connect(socket.get(), where.ai_addr, where.ai_addrlen) == 0 || errno == EINPROGRESS;
  });
}

/// How connecting has ended: 0, or an error's number.
inline int connect_outcome(const descriptor& socket) {
  int number = 0;
  socklen_t size = sizeof number;
  return ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &number, &size) == 0 ? number : errno;
}

inline void poll_sockets(std::vector<pollfd>& polled, time_point until) {
  const auto pause = std::min<duration>(time_left(clock::now(), until), std::chrono::hours{1});
  ::poll(polled.data(), polled.size(),
         static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(pause).count()));
}

inline descriptor accept_from(const descriptor& listener) {
  descriptor socket{::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
  if (socket) set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

}  // namespace roster::detail::protocol
