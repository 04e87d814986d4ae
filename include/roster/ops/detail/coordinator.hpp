#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <roster/address.hpp>
#include <roster/resolution.hpp>

namespace roster::detail {

/// Where the frameworks' coordinator listens: rank 0's address, with `host` and `port` in place of
/// its own where they are given.
inline result<address> coordinator_address(const resolution& found, std::string_view host = {},
                                           std::optional<std::uint16_t> port = {}) {
  auto where =
      found.coordinator().and_then([](const std::string& text) { return parse_address(text); });
  if (!where) return where;
  where->port = port.value_or(where->port);
  if (host.empty()) return where;
  if (parse_address(host)) {
    return invalid("the coordinator's host ", quote(host), " has a port")
        .with_hint("give the port with ", option_name{"variable_options::master_port"});
  }
  return parse_address(host, where->port);
}

}  // namespace roster::detail
