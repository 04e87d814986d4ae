#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <roster/detail/name_order.hpp>
#include <roster/google/detail/compute/groups.hpp>

// Which VMs of an instance group count towards its world size.
namespace roster::detail {

struct group_fleet {
  std::vector<resource_ref> members;
  std::vector<std::string> warnings{};
};

inline result<group_fleet> listed_fleet(api_client& api, const resource_ref& group,
                                        const context& ctx) {
  std::set<resource_ref> listed;  // A listing that shifts between pages may repeat a VM.
  http_batch calls = api.new_batch(ctx);
  list_group(api, calls, group, {},
             [&listed](const std::vector<group_member>& page, bool) -> result<void> {
               for (const group_member& each : page) listed.insert(each.vm);
               return {};
             });
  if (auto ran = calls.run(); !ran) return ran.error();
  return group_fleet{{listed.begin(), listed.end()}};
}

/// The VMs that a managed group keeps. During a resize its size would be wrong once written.
inline result<group_fleet> managed_fleet(const resource_ref& group, const managed_view& view,
                                         std::size_t target) {
  group_fleet fleet;
  short_list leaving;
  short_list unmade;
  short_list stopped;
  std::size_t awake = 0;
  for (const auto& [vm, state] : view.states) {
    if (is_leaving(state)) {
      leaving.add(vm.name);
    } else if (contains(state, "CREATING")) {
      unmade.add(vm.name);
    } else {
      fleet.members.push_back(vm);
      if (is_stopped(state)) {
        stopped.add(vm.name);
      } else {
        ++awake;
      }
    }
  }
  // Stopped VMs may or may not be part of the target.
  if (!unmade.empty() || fleet.members.size() < target || awake > target) {
    return fail(errc::not_ready, "the managed group ", group.name, " is changing: it has ",
                fleet.members.size(), " VMs and a target of ", target,
                unmade.empty() ? "" : ", and is creating " + unmade.str())
        .with_hint("wait with `gcloud compute instance-groups managed wait-until --stable`");
  }
  if (fleet.members.size() > target) {
    fleet.warnings.push_back(cat(group.name, " has ", fleet.members.size(), " VMs but a target of ",
                                 target, "; stopped VMs get ranks too, so the job will hang ",
                                 "until these are started: ", stopped.str()));
  }
  if (!leaving.empty()) {
    fleet.warnings.push_back("these VMs are leaving the group, and get no rank: " + leaving.str());
  }
  return fleet;
}

/// A group's VMs, stopped ones too, in order of name.
inline result<group_fleet> list_fleet(api_client& api, const resource_ref& group,
                                      const context& ctx) {
  const auto view = list_managed(api, group, ctx);
  const auto target = view ? read_target_size(api, group, ctx) : view.error();
  const bool hidden = !target && target.error().code() == errc::permission_denied;
  if (!target && !hidden && target.error().code() != errc::not_found) return target.error();

  auto fleet = target ? managed_fleet(group, *view, *target) : listed_fleet(api, group, ctx);
  if (!fleet) return fleet;
  if (fleet->members.empty()) return fail(errc::not_found, "the group ", group.name, " has no VMs");
  std::sort(fleet->members.begin(), fleet->members.end(), [](const auto& a, const auto& b) {
    return a.name == b.name ? a.location < b.location : name_less(a.name, b.name);
  });
  if (target || hidden) {
    fleet->warnings.push_back(cat(group.name, hidden ? " may be" : " is",
                                  " a managed group: a VM that it adds or replaces ",
                                  "comes without these values, so run this again then"));
  }
  if (hidden) {
    fleet->warnings.push_back("a resize under way would go unnoticed: " + target.error().message());
  }
  return fleet;
}

}  // namespace roster::detail
