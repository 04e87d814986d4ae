#pragma once

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include <roster/net/detail/name_lookup.hpp>
#include <roster/ops/detail/machine_match.hpp>
#include <roster/os/detail/interfaces.hpp>

namespace roster {
namespace detail {

/// A host's IP addresses; none if it has none, or if time runs out.
inline std::vector<std::string> addresses_in_time(const std::string& host, const context& ctx) {
  const name_lookup lookup{host};
  if (!lookup.wait(ctx)) return {};
  return lookup.answer()->value_or({});
}

/// The interface towards the first task that is not on `own_host`.
inline std::string interface_to_peers(const cluster_spec& spec, const std::string& own_host,
                                      const context& ctx) {
  for (const job* tasks : jobs_by_rank(spec)) {
    for (const task each : *tasks) {
      const std::string host = canonical_host(each.address);
      if (host == own_host) continue;
      for (const std::string& ip : addresses_in_time(host, ctx)) {
        if (std::string name = interface_towards(ip); !name.empty()) return name;
      }
      return {};
    }
  }
  return {};
}

}  // namespace detail

/// The network interface, such as `eth0`, that has this process's address; empty if that is
/// loopback or unknown. Where this machine's name means only loopback to itself, as on Debian, it
/// is the interface that leads to the peers. Looking names up takes 2 seconds at most.
inline std::string own_interface(const resolution& found, const context& ctx = {}) {
  const auto self = found.self();
  if (!self) return {};
  const auto own = found.spec().task_address(self->job, self->index);
  if (!own) return {};
  const std::string host = detail::canonical_host(*own);
  if (detail::is_loopback(host)) return {};
  if (!detail::is_host_name(host)) return detail::interface_with(host);

  // A name that is not known to be this machine's is not worth a question to DNS.
  const detail::machine_match match{found, os::this_machine(ctx)};
  if (std::count(match.tasks().begin(), match.tasks().end(), *self) == 0) return {};
  const context bounded = ctx.with_timeout(std::chrono::seconds{2});
  for (const std::string& ip : detail::addresses_in_time(host, bounded)) {
    if (std::string name = detail::interface_with(detail::canonical_host(ip)); !name.empty())
      return name;
  }
  return detail::interface_to_peers(found.spec(), host, bounded);
}

}  // namespace roster
