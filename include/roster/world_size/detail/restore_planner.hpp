#pragma once

#include <string>
#include <utility>
#include <vector>

#include <roster/world_size/backup.hpp>
#include <roster/world_size/detail/vm_metadata.hpp>

namespace roster::detail {

inline result<std::vector<metadata_change>> changes_to_restore(const vm_plan& vm,
                                                               const saved_vm& saved, bool force) {
  std::vector<metadata_change> changes;
  short_list foreign;
  for (const auto& [key, values] : saved.keys) {
    auto now = vm.metadata.find(key);
    if (!values.explains(now)) foreign.add(key);
    if (now != values.before) changes.push_back({key, std::move(now), values.before});
  }
  if (!force && !changes.empty() && vm.id != saved.id) {
    return fail(errc::conflict,
                "it was recreated after the backup, so the saved values belong to another VM")
        .with_hint("give ", option_name{"plan_restore's force"}, " to write them anyway");
  }
  if (!force && !foreign.empty()) {
    return fail(errc::conflict, foreign.str(), " changed after the backup")
        .with_hint("restore any later backup first, or overwrite with ",
                   option_name{"plan_restore's force"});
  }
  if (const auto fits = merged(vm.metadata, changes); !fits) return fits.error();
  return changes;
}

inline result<world_size_plan> plan_restore(api_client& api, const world_size_backup& backup,
                                            bool force, const context& ctx) {
  if (auto sound = check_project(backup.project); !sound) return sound.error();
  std::vector<resource_ref> wanted;
  for (const saved_vm& saved : backup.vms) {
    if (auto sound = check_resource_name("a zone", saved.zone); !sound) return sound.error();
    if (auto sound = check_resource_name("a VM", saved.name); !sound) return sound.error();
    wanted.push_back({backup.project, saved.zone, saved.name});
  }
  auto found = fetch_vm_metadata(api, backup.project, wanted, ctx);
  if (!found) return found.error();

  world_size_plan plan{backup.project, backup.fleet};
  for (const saved_vm& saved : backup.vms) {
    vm_plan& vm = plan.vms.emplace_back(vm_plan{saved.zone, saved.name});
    auto current = found->extract({{}, saved.zone, saved.name});
    if (!current) {
      vm.refusal = fail(errc::not_found, "it no longer exists");
      continue;
    }
    vm = std::move(current.mapped().plan);
    if (auto changes = changes_to_restore(vm, saved, force)) {
      vm.changes = std::move(*changes);
    } else {
      vm.refusal = changes.error();
    }
  }
  return plan;
}

}  // namespace roster::detail
