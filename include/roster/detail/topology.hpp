#pragma once

#include <roster/context.hpp>
#include <roster/member_order.hpp>
#include <roster/printable.hpp>
#include <roster/resolution.hpp>

namespace roster::detail {

/// Warns if the order by topology was asked for, but some members have no topology.
inline void warn_of_missing_topology(const resolution& found, member_order order,
                                     const context& ctx) {
  if (order != member_order::topology) return;
  short_list lacking;
  bool any_has_one = false;
  for (const member& each : found.members()) {
    if (each.topology.empty()) lacking.add(printable(each.name));
    any_has_one = any_has_one || !each.topology.empty();
  }
  if (any_has_one && !lacking.empty()) {
    ctx.log(log_level::warning,
            cat(found.origin(),
                ": these members have no topology, so they come last: ", lacking.str()));
  } else if (!any_has_one && found.spec().num_tasks() != 0) {
    ctx.log(log_level::warning,
            cat(found.origin(), ": no member has a topology, so they are ordered by name"));
  }
}

}  // namespace roster::detail
