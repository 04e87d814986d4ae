#pragma once

#include <string>

#include <roster/context.hpp>
#include <roster/listing.hpp>

/// A policy for the hosts of the rack that `RACK` names: r7-0, r7-1 and so on.
struct rack {
  int hosts = 1;                  ///< How many a rack has.
  std::string job = "worker";     ///< The job that they form.
  roster::default_ports ports{};  ///< Their port.

  /// The hosts, with the one that `RACK_SLOT` numbers as this process's.
  roster::result<roster::resolution> resolve(const roster::context& ctx) const {
    const auto name = ctx.env("RACK");
    if (!name) return roster::error{roster::errc::absent, "RACK is not set"};

    roster::listing members{"the rack " + *name, ports};
    for (int slot = 0; slot < hosts; ++slot) {
      roster::listed_member host{*name + "-" + std::to_string(slot)};
      host.job = job;
      host.is_self = ctx.env("RACK_SLOT") == std::to_string(slot);
      members.add(host);
    }
    return members.finish();
  }
};
