#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <roster/limits.hpp>
#include <roster/meeting/detail/sockets.hpp>

namespace roster::detail::protocol {

/// Where a member listens: on the lowest free port from the meeting's own up.
class doorway {
 public:
  /// With `port` 0 the system chooses, and that becomes the meeting's port.
  static result<doorway> open(std::string ip, std::uint16_t port) {
    doorway opened{std::move(ip), port};
    const std::size_t doors = std::min<std::size_t>(limits::members_per_host, 65536U - port);
    if (!opened.take_one_of(doors)) {
      const std::string where = opened.ip_.empty() ? "" : " of " + opened.ip_;
      const bool all_taken = errno == EADDRINUSE;
      return system_failure("listen on", cat("the meeting's port ", port, where))
          .with_hint(all_taken ? cat("the ports above it are taken too, so give another ",
                                     option_name{"meet_options::port"})
                               : "");
    }
    if (port == 0) opened.first_port_ = own_port(opened.socket_);
    return opened;
  }

  /// Leaders call the lowest ports first, so a member takes one that has become free.
  bool move_down() { return take_one_of(door_); }

  const descriptor& socket() const { return socket_; }
  std::uint16_t first_port() const { return first_port_; }
  std::uint16_t door() const { return door_; }

 private:
  doorway(std::string ip, std::uint16_t port) : ip_{std::move(ip)}, first_port_{port} {}

  bool take_one_of(std::size_t doors) {
    for (std::size_t door = 0; door < doors; ++door) {
      descriptor socket = listen_at(ip_, static_cast<std::uint16_t>(first_port_ + door));
      if (!socket && errno == EADDRINUSE) continue;
      if (!socket) return false;
      socket_ = std::move(socket);
      door_ = static_cast<std::uint16_t>(door);
      return true;
    }
    return false;
  }

  std::string ip_;
  std::uint16_t first_port_;
  std::uint16_t door_ = 0;
  descriptor socket_;
};

}  // namespace roster::detail::protocol
