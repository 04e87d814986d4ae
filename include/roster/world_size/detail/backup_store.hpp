#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <roster/net/url.hpp>
#include <roster/os/detail/utc_now.hpp>
#include <roster/os/replace_file.hpp>
#include <roster/os/state_folder.hpp>
#include <roster/world_size/backup.hpp>
#include <roster/world_size/detail/request_id.hpp>

namespace roster::detail {

inline result<std::string> default_backup_folder(const context& ctx) {
  const auto state = os::state_folder(ctx);
  if (!state) return state.error().within("the backup");
  return *state + "/world-size";
}

/// Adds a plan's changes to `backup`. A key keeps its older saved value while the VM holds nothing
/// but what roster left there.
inline void record_changes(world_size_backup& backup, const world_size_plan& plan) {
  std::map<resource_ref, std::size_t> places;
  for (std::size_t i = 0; i < backup.vms.size(); ++i) {
    places[{{}, backup.vms[i].zone, backup.vms[i].name}] = i;
  }
  for (const vm_plan& vm : plan.vms) {
    if (vm.changes.empty()) continue;
    const auto [place, added] = places.try_emplace({{}, vm.zone, vm.name}, backup.vms.size());
    saved_vm& saved = added ? backup.vms.emplace_back() : backup.vms[place->second];
    if (added || saved.id != vm.id) saved = {vm.zone, vm.name, vm.id};
    for (const metadata_change& change : vm.changes) {
      saved_key& key = saved.keys.try_emplace(change.key, saved_key{change.before}).first->second;
      if (!key.explains(change.before)) key = {change.before};
      if (!key.explains(change.after)) key.written.push_back(change.after);
    }
  }
}

/// Whether `plan` shows every value gone that the run behind `backup` meant to replace.
inline bool was_finished(const world_size_backup& backup, const world_size_plan& plan) {
  std::map<std::string_view, const vm_plan*> by_id;
  for (const vm_plan& vm : plan.vms) by_id[vm.id] = &vm;
  for (const saved_vm& saved : backup.vms) {
    const auto vm = by_id.find(saved.id);
    if (vm == by_id.end()) return false;
    for (const auto& [key, values] : saved.keys) {
      if (vm->second->metadata.find(key) == values.before) return false;
    }
  }
  return true;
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

/// One fleet's backups. None is ever replaced. Until a run ends with no failure, a marker names the
/// latest, and a run that finishes it starts from it, so that it too leads back to where the fleet
/// began. The backup of a restore stands alone.
class backup_store {
 public:
  backup_store(std::string folder, const std::string& fleet)
      : folder_{std::move(folder)},
        marker_{cat(folder_, "/", net::percent_encode(fleet), ".unfinished")} {}

  /// The path of a file that undoes `plan`; empty if there is nothing to undo.
  result<std::string> save(const world_size_plan& plan, const context& ctx) const {
    const bool restoring = plan.coordinator.empty();
    unfinished_run earlier = restoring ? unfinished_run{} : unfinished(ctx);
    const auto changes = [](const vm_plan& vm) { return !vm.changes.empty(); };
    if (std::none_of(plan.vms.begin(), plan.vms.end(), changes)) return earlier.path;

    world_size_backup backup{plan.project, plan.fleet};
    // Someone else may have finished it since.
    if (!was_finished(earlier.backup, plan)) {
      ctx.log(log_level::warning,
              "an earlier run did not finish; the backup leads back to the values before that run");
      backup.vms = std::move(earlier.backup.vms);
    }
    record_changes(backup, plan);
    const std::string text = encode_world_size_backup(backup);
    if (text.size() > limits::document_bytes) {
      return fail(errc::limit_exceeded, "it would be larger than the limit of ",
                  limits::document_bytes, " bytes");
    }
    const std::string name = new_name();
    const std::string path = cat(folder_, "/", name);
    if (auto made = make_folder(); !made) return made.error();
    if (auto saved = os::replace_file(path, text, owner_only); !saved) return saved.error();
    if (restoring) return path;
    if (auto saved = os::replace_file(marker_, name, owner_only); !saved) return saved.error();
    return path;
  }

  /// Ends the chain of runs, unless `plan` restored another backup. A marker that cannot be removed
  /// only makes the next backup longer.
  void finish(const world_size_plan& plan, const context& ctx) const {
    if (plan.coordinator.empty() && !is_undone_by(unfinished(ctx).backup, plan)) return;
    std::error_code ignored;
    std::filesystem::remove(marker_, ignored);
  }

 private:
  static constexpr unsigned owner_only = 0600;

  struct unfinished_run {
    std::string path;
    world_size_backup backup;
  };

  // Empty if there is none.
  unfinished_run unfinished(const context& ctx) const {
    const auto name = os::read_file(marker_, ctx);
    if (!name) return {};
    std::string path = cat(folder_, "/", last_segment(trim(*name)));
    auto backup = read_world_size_backup(path, ctx);
    if (backup) return {std::move(path), std::move(*backup)};
    ctx.log(log_level::warning,
            cat("the backup of an unfinished run is left out: ", backup.error().message()));
    return {};
  }

  result<void> make_folder() const {
    namespace fs = std::filesystem;
    std::error_code failure;
    if (fs::create_directories(folder_, failure)) {
      fs::permissions(folder_, fs::perms::owner_all, failure);
    }
    if (failure) return fail(errc::io, "cannot create ", folder_, ": ", failure.message());
    return {};
  }

  static std::string new_name() {
    return cat(utc_now("%Y%m%dT%H%M%SZ"), "-", new_request_id().substr(0, 8), ".json");
  }

  std::string folder_;
  std::string marker_;
};

}  // namespace roster::detail
