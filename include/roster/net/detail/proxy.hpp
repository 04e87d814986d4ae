#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/context.hpp>
#include <roster/net/url.hpp>

namespace roster::detail {

/// The fix for any fault of a proxy, and so the mark of one.
inline constexpr std::string_view proxy_hint = "check https_proxy and no_proxy";

constexpr std::uint32_t ipv4_number(std::string_view text) {
  std::uint32_t number = 0;
  while (!text.empty())
    number = number << 8U | parse_unsigned(take_field(text, "."), 255).value_or(0);
  return number;
}

/// Whether one entry of `no_proxy` (`*`, a domain, `host:port` or an IPv4 block) covers a server.
inline bool exempts(std::string_view entry, const address& server) {
  if (entry == "*") return true;
  if (contains(entry, "/")) {
    const std::string_view base = take_field(entry, "/");
    const auto bits = parse_unsigned(entry, 32);
    return bits && is_ipv4(base) && is_ipv4(server.host) &&
           std::uint64_t{ipv4_number(base) ^ ipv4_number(server.host)} >> (32 - *bits) == 0;
  }
  consume(entry, "*");
  consume(entry, ".");
  const auto listed = parse_address(entry, server.port);
  return listed && listed->port == server.port &&
         ends_with("." + to_lower(server.host), "." + to_lower(listed->host));
}

/// A proxy's setting as a URL, with a scheme in small letters.
inline std::string proxy_url(std::string_view setting) {
  setting = trim(setting);
  const std::size_t end = setting.find("://");
  if (end == std::string_view::npos) return cat("http://", setting);
  return cat(to_lower(setting.substr(0, end)), setting.substr(end));
}

/// The proxy for `target`, if any. Plain HTTP gets none: the proxy could read its token, and the
/// metadata server is out of a proxy's reach.
inline result<std::optional<net::url>> choose_proxy(const net::url& target, const context& ctx) {
  const char* variable = ctx.env("https_proxy") ? "https_proxy" : "HTTPS_PROXY";
  const auto setting = ctx.env(variable);
  if (!target.secure || !setting) return std::nullopt;

  const std::string exemptions = ctx.env("no_proxy").value_or(ctx.env("NO_PROXY").value_or(""));
  for (std::string_view rest = exemptions; !rest.empty();) {
    if (exempts(take_field(rest, ", "), target.server)) return std::nullopt;
  }
  const std::string text = proxy_url(*setting);
  if (!starts_with(text, "http://")) {
    return fail(errc::unsupported, variable, ": only an http:// proxy is supported");
  }
  auto proxy = net::parse_url(text);
  if (!proxy) return proxy.error().within(variable);
  return std::move(*proxy);
}

}  // namespace roster::detail
