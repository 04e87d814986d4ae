#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <roster/limits.hpp>
#include <roster/meeting/detail/io/sockets.hpp>
#include <roster/meeting/detail/state/listing_view.hpp>

namespace roster::detail::protocol {

/// The IP addresses on which a member of this listing has to listen. One empty text is all of them.
inline std::vector<std::string> addresses_for(const listing_view& listed) {
  std::set<std::string> loopback;
  for (const std::string& host : listed.hosts) {
    if (!is_loopback(host)) return {""};
    loopback.insert(host);
  }
  if (loopback.empty()) return {""};
  return {loopback.begin(), loopback.end()};
}

/// Where a member listens: on the lowest free port from the meeting's own up.
class listener {
 public:
  /// With `port` 0 the system chooses, and that becomes the meeting's port.
  static result<listener> open(std::vector<std::string> ips, std::uint16_t port) {
    listener opened{std::move(ips), port};
    if (!opened.take_one_of(opened.most_ports())) {
      const std::string& ip = opened.ips_.front();
      const bool all_taken = errno == EADDRINUSE;
      return system_failure("listen on",
                            cat("the meeting's port ", port, ip.empty() ? "" : " of ", ip))
          .with_hint(all_taken ? cat("the ports above it are taken too, so give another ",
                                     option_name{"meet_options::port"})
                               : "");
    }
    return opened;
  }

  /// Leaders call the lowest ports first, so a member takes one that has become free.
  bool move_down() { return take_one_of(offset_); }

  /// Listens on other addresses instead. If it cannot, it goes back to those that it had.
  void move_to(std::vector<std::string> ips) {
    if (ips == ips_) return;
    sockets_.clear();
    ips_.swap(ips);
    if (take_one_of(most_ports())) return;
    ips_.swap(ips);
    take_one_of(most_ports());
  }

  const std::vector<descriptor>& sockets() const { return sockets_; }
  std::uint16_t first_port() const { return first_port_; }
  std::uint16_t offset() const { return offset_; }

 private:
  listener(std::vector<std::string> ips, std::uint16_t port)
      : ips_{std::move(ips)}, first_port_{port} {}

  std::size_t most_ports() const {
    return std::min<std::size_t>(limits::members_per_host, 65536U - first_port_);
  }

  bool take_one_of(std::size_t ports) {
    for (std::size_t offset = 0; offset < ports; ++offset) {
      if (take(static_cast<std::uint16_t>(offset))) return true;
      if (errno != EADDRINUSE) return false;
    }
    return false;
  }

  bool take(std::uint16_t offset) {
    std::vector<descriptor> taken;
    for (const std::string& ip : ips_) {
      descriptor socket = listen_at(ip, static_cast<std::uint16_t>(first_port_ + offset));
      if (!socket) return false;
      if (first_port_ == 0) first_port_ = own_port(socket);
      taken.push_back(std::move(socket));
    }
    sockets_ = std::move(taken);
    offset_ = offset;
    return true;
  }

  std::vector<std::string> ips_;
  std::uint16_t first_port_;
  std::uint16_t offset_ = 0;
  std::vector<descriptor> sockets_;
};

}  // namespace roster::detail::protocol
