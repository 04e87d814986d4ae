#pragma once

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <roster/address.hpp>
#include <roster/os/read_file.hpp>

namespace roster {
namespace detail {

inline std::string ip_text(int family, const void* bytes) {
  char text[INET6_ADDRSTRLEN] = {};
  ::inet_ntop(family, bytes, text, sizeof text);
  return text;
}

/// The form in which hosts are compared: lower case, no final dot, IPv6 in its shortest form.
/// `text` is a host or a whole address; anything else comes back as it is.
inline std::string canonical_host(std::string_view text) {
  const auto where = parse_address(text, 1);
  if (!where) return std::string{text};
  std::string_view host = where->host;
  if (ends_with(host, ".")) host.remove_suffix(1);
  const std::string lower = to_lower(take_field(host, "%"));
  in6_addr bytes{};
  return ::inet_pton(AF_INET6, lower.c_str(), &bytes) == 1 ? ip_text(AF_INET6, &bytes) : lower;
}

/// The same with `localhost` as its IP address, for telling whether two would share a port.
inline std::string dialled_host(std::string_view text) {
  const std::string host = canonical_host(text);
  return host == "localhost" ? "127.0.0.1" : host;
}

inline void add_ip(std::vector<std::string>& found, const sockaddr* where) {
  const void* any = where;
  const int family = where != nullptr ? where->sa_family : AF_UNSPEC;
  if (family == AF_INET) {
    found.push_back(ip_text(family, &static_cast<const sockaddr_in*>(any)->sin_addr));
  } else if (family == AF_INET6) {
    found.push_back(ip_text(family, &static_cast<const sockaddr_in6*>(any)->sin6_addr));
  }
}

#ifdef _WIN32
inline std::vector<std::string> interface_addresses() {
  std::vector<std::string> found{"127.0.0.1", "::1"};
  // Winsock 2.2 stays started, since gethostname needs it too. To it, "" is this machine.
  WSADATA started{};
  addrinfo* first = nullptr;
  if (::WSAStartup(0x202, &started) != 0 || ::getaddrinfo("", nullptr, nullptr, &first) != 0) {
    return found;
  }
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    add_ip(found, each->ai_addr);
  }
  ::freeaddrinfo(first);
  return found;
}
#else
inline std::vector<std::string> interface_addresses() {
  std::vector<std::string> found;
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return found;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    add_ip(found, each->ifa_addr);
  }
  ::freeifaddrs(first);
  return found;
}
#endif

/// The names that a hosts file gives to any of `addresses`.
inline std::vector<std::string> aliases(std::string_view hosts_file,
                                        const std::vector<std::string>& addresses) {
  std::vector<std::string> names;
  while (!hosts_file.empty()) {
    std::string_view line = take_field(hosts_file, "\n");
    line = take_field(line, "#");
    const std::string ip = canonical_host(take_word(line));
    // Names on loopback are often there to block a host, not to be it.
    if (is_loopback(ip) || std::count(addresses.begin(), addresses.end(), ip) == 0) continue;
    for (auto name = take_word(line); !name.empty(); name = take_word(line)) {
      names.emplace_back(name);
    }
  }
  return names;
}

}  // namespace detail

namespace os {

/// What a machine answers to.
struct machine {
  std::vector<std::string> names;      ///< The host name, then any aliases.
  std::vector<std::string> addresses;  ///< The IP addresses of its interfaces.
};

/// This machine's host name, interface addresses, and their names in `/etc/hosts`. It asks no DNS.
inline machine this_machine(const context& ctx = {}) {
  machine self{{}, detail::interface_addresses()};
  self.names = detail::aliases(read_file("/etc/hosts", ctx).value_or({}), self.addresses);
  char name[256] = {};
  if (::gethostname(name, sizeof name - 1) == 0) self.names.emplace(self.names.begin(), name);
  return self;
}

}  // namespace os
}  // namespace roster
