#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/hash.hpp>
#include <roster/detail/text.hpp>
#include <roster/result.hpp>

namespace roster {

/// A host and a port.
struct address {
  std::string host;        ///< A name or an IP address, without brackets.
  std::uint16_t port = 0;  ///< From 1 to 65535.

  /// Addresses are equal when they are written alike; no name is looked up.
  friend bool operator==(const address& a, const address& b) {
    return a.port == b.port && a.host == b.host;
  }
  /// The opposite of `==`.
  friend bool operator!=(const address& a, const address& b) { return !(a == b); }
};

/// `host:port`, with an IPv6 host in brackets.
inline std::string to_string(const address& where) {
  const bool ipv6 = detail::contains(where.host, ":");
  return detail::cat(ipv6 ? "[" : "", where.host, ipv6 ? "]:" : ":", where.port);
}

/// The ports to use for addresses that do not have one.
struct default_ports {
  /// For any job not in `by_job`.
  std::uint16_t port = 2222;
  /// Job names and their ports.
  std::vector<std::pair<std::string, std::uint16_t>> by_job{};

  /// The port for one job.
  std::uint16_t of(std::string_view job_name) const {
    for (const auto& [name, own_port] : by_job) {
      if (name == job_name) return own_port;
    }
    return port;
  }
};

namespace detail {

constexpr bool is_ipv4(std::string_view text) {
  if (text.empty() || text.back() == '.') return false;
  for (int i = 0; i < 4; ++i) {
    const std::string_view octet = take_field(text, ".");
    // Resolvers read a leading zero as octal.
    if (!parse_unsigned(octet, 255) || (octet.size() > 1 && octet[0] == '0')) return false;
  }
  return text.empty();
}

constexpr bool is_ipv6(std::string_view whole) {
  std::string_view zone = whole;
  std::string_view text = take_field(zone, "%");
  if (text.size() < whole.size() && (zone.empty() || !made_of(zone, "-_."))) return false;
  bool shortened = consume(text, "::");
  int groups = 0;
  while (!text.empty() && !is_ipv4(text)) {
    const bool ends_in_colon = text.back() == ':';
    const std::string_view group = take_field(text, ":");
    if (group.size() > 4 || !parse_unsigned(group, 0xffff, 16)) return false;
    if (text.empty() && ends_in_colon) return false;
    ++groups;
    if (!shortened) shortened = consume(text, ":");
  }
  if (!text.empty()) groups += 2;
  return shortened ? groups < 8 : groups == 8;
}

constexpr bool is_ip(std::string_view text) {
  return is_ipv4(text) || is_ipv6(text);
}

constexpr bool is_host_name(std::string_view text) {
  if (text.empty() || text.size() > 253 || !made_of(text, "-_.")) return false;
  std::string_view label;
  while (!text.empty()) {
    label = take_field(text, ".");
    if (label.empty() || label.front() == '-') return false;
  }
  // A name that ends in a number is a mistyped IP address, or a stray port.
  return label.find_first_not_of("0123456789") != std::string_view::npos;
}

constexpr bool is_host(std::string_view text) {
  return is_ipv4(text) || is_host_name(text) || is_ipv6(text);
}

constexpr bool is_loopback(std::string_view host) {
  return host == "localhost" || ends_with(host, ".localhost") || host == "::1" ||
         (starts_with(host, "127.") && is_ipv4(host));
}

/// A number below this is more likely a count of slots. From here up it is more likely a port.
inline constexpr std::uint32_t lowest_usual_port = 1024;

inline error bad_port(std::string_view text) {
  return invalid("the port ", quote(text), " is not a number from 1 to 65535");
}

/// Reads a port, from 1 to 65535.
inline result<std::uint16_t> parse_port(std::string_view text) {
  const auto port = parse_unsigned(text, 65535).value_or(0);
  if (port != 0) return static_cast<std::uint16_t>(port);
  return bad_port(text);
}

}  // namespace detail

/// Reads `host`, `host:port`, `[ipv6]:port` or a bare IPv6 address, with or without `grpc://`.
/// Where `default_port` is 0, the text must give the port.
inline result<address> parse_address(std::string_view text, std::uint16_t default_port = 0) {
  const auto refuse = [text](std::string_view why) {
    return detail::invalid("bad address ", detail::quote(text), ": ", why);
  };
  const auto advise = [&refuse](std::string_view fix) { return detail::hinted(refuse(fix), fix); };
  std::string_view rest = detail::trim(text);
  detail::consume(rest, "grpc://");
  if (detail::contains(rest, "://")) return refuse("the only scheme allowed is grpc://");

  std::string_view host = rest;
  if (detail::consume(rest, "[")) {
    const bool closed = detail::contains(rest, "]");
    host = detail::take_field(rest, "]");
    if (!closed || !detail::is_ipv6(host) || (!rest.empty() && rest.front() != ':')) {
      return advise("write an IPv6 address as [2001:db8::7]:2222");
    }
  } else {
    if (!detail::is_ipv6(host)) host = host.substr(0, host.rfind(':'));
    rest.remove_prefix(host.size());
    if (!detail::is_host(host) || (!rest.empty() && detail::contains(host, ":"))) {
      return advise("write HOST:PORT, where HOST is a name, an IPv4 address or [an IPv6 address]");
    }
  }

  if (detail::consume(rest, ":")) {
    const auto port = detail::parse_port(rest);
    if (!port) return refuse(port.error().message());
    return address{std::string{host}, *port};
  }
  if (default_port == 0) return refuse("it has no port");
  return address{std::string{host}, default_port};
}

}  // namespace roster

/// Lets an address be the key of an unordered container.
template <>
struct std::hash<roster::address> {
  std::size_t operator()(const roster::address& key) const noexcept {
    return roster::detail::hash_of(key.host, static_cast<std::uint64_t>(key.port));
  }
};
