#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string_view>

#include <roster/world_size/backup.hpp>

// How the backup of an earlier run relates to what the VMs hold now.
namespace roster::detail {

/// Adds a plan's changes to `backup`. A key keeps its older saved value while the VM holds nothing
/// but what roster left there. Returns whether every older value was kept.
inline bool record_changes(world_size_backup& backup, const world_size_plan& plan) {
  std::map<resource_ref, std::size_t> places;
  for (std::size_t i = 0; i < backup.vms.size(); ++i) {
    places[{{}, backup.vms[i].zone, backup.vms[i].name}] = i;
  }
  bool all_kept = true;
  for (const vm_plan& vm : plan.vms) {
    if (vm.changes.empty()) continue;
    const auto [place, added] = places.try_emplace({{}, vm.zone, vm.name}, backup.vms.size());
    saved_vm& saved = added ? backup.vms.emplace_back() : backup.vms[place->second];
    if (added || saved.id != vm.id) saved = {vm.zone, vm.name, vm.id};
    for (const metadata_change& change : vm.changes) {
      saved_key& key = saved.keys.try_emplace(change.key, saved_key{change.before}).first->second;
      if (!key.explains(change.before)) {
        key = {change.before};
        all_kept = false;
      }
      if (!key.explains(change.after)) key.written.push_back(change.after);
    }
  }
  return all_kept;
}

/// Whether others have taken the fleet over since the run behind `backup`: no value is left
/// that the run meant to replace, and some value is not the run's.
inline bool was_superseded(const world_size_backup& backup, const world_size_plan& plan) {
  std::map<std::string_view, const vm_plan*> by_id;
  for (const vm_plan& vm : plan.vms) by_id[vm.id] = &vm;
  bool others_wrote = false;
  for (const saved_vm& saved : backup.vms) {
    const auto vm = by_id.find(saved.id);
    if (vm == by_id.end()) return false;
    for (const auto& [key, values] : saved.keys) {
      const auto now = vm->second->metadata.find(key);
      if (now == values.before) return false;
      others_wrote = others_wrote || !values.explains(now);
    }
  }
  return others_wrote;
}

/// Whether `plan` changes a VM that the run behind `backup` was to change.
inline bool shares_a_vm(const world_size_backup& backup, const world_size_plan& plan) {
  std::set<std::string_view> ids;
  for (const saved_vm& saved : backup.vms) ids.insert(saved.id);
  return std::any_of(plan.vms.begin(), plan.vms.end(), [&ids](const vm_plan& vm) {
    return !vm.changes.empty() && ids.count(vm.id) != 0;
  });
}

/// Whether `restore` leaves no VM with a value of the run behind `backup`.
inline bool is_undone_by(const world_size_backup& backup, const world_size_plan& restore) {
  std::map<resource_ref, const vm_plan*> planned;
  for (const vm_plan& vm : restore.vms) planned[{{}, vm.zone, vm.name}] = &vm;
  for (const saved_vm& saved : backup.vms) {
    const auto vm = planned.find({{}, saved.zone, saved.name});
    if (vm == planned.end()) return false;
    if (vm->second->id != saved.id) continue;  // It was deleted, and its values with it.
    for (const auto& [key, values] : saved.keys) {
      auto left = vm->second->metadata.find(key);
      for (const metadata_change& change : vm->second->changes) {
        if (change.key == key) left = change.after;
      }
      if (left != values.before && values.explains(left)) return false;
    }
  }
  return true;
}

}  // namespace roster::detail
