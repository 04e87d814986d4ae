#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <roster/net/url.hpp>
#include <roster/os/detail/replace_file.hpp>
#include <roster/os/detail/state_folder.hpp>
#include <roster/os/detail/utc_time.hpp>
#include <roster/world_size/backup.hpp>
#include <roster/world_size/detail/backup_chain.hpp>
#include <roster/world_size/detail/request_id.hpp>

namespace roster::detail {

inline result<std::string> default_backup_folder(const context& ctx) {
  const auto state = state_folder(ctx);
  if (!state) return state.error().within("the backup");
  return *state + "/world-size";
}

/// One fleet's backups. A backup is never replaced. Until a run ends with no failure, a marker
/// names the latest backup. The next run builds its own backup on that one, so that it too restores
/// the fleet's original values. The backup that a restore makes is not part of such a chain.
class backup_store {
 public:
  backup_store(std::string folder, const std::string& fleet)
      : folder_{std::move(folder)},
        marker_{cat(folder_, "/", net::percent_encode(fleet), marker_ending)} {}

  /// The path of a file that undoes `plan`; empty if there is nothing to undo.
  result<std::string> save(const world_size_plan& plan, const context& ctx) const {
    const bool restoring = plan.coordinator.empty();
    unfinished_run earlier = restoring ? unfinished_run{} : unfinished(marker_, ctx);
    const auto changes = [](const vm_plan& vm) { return !vm.changes.empty(); };
    if (std::none_of(plan.vms.begin(), plan.vms.end(), changes)) return earlier.path;

    if (!restoring) warn_of_other_fleets(plan, ctx);
    const world_size_backup backup = continued(std::move(earlier), plan, ctx);
    const std::string text = encode_world_size_backup(backup);
    if (text.size() > limits::document_bytes) {
      return fail(errc::limit_exceeded, "it would be larger than the limit of ",
                  limits::document_bytes, " bytes");
    }
    const std::string name = new_name();
    const std::string path = cat(folder_, "/", name);
    if (auto made = make_folder(); !made) return made.error();
    if (auto saved = replace_file(path, text, owner_only); !saved) return saved.error();
    if (restoring) return path;
    if (auto saved = replace_file(marker_, name, owner_only); !saved) return saved.error();
    return path;
  }

  /// Ends the chain of runs, unless `plan` restored another backup. A marker that cannot be removed
  /// only makes the next backup longer.
  void finish(const world_size_plan& plan, const context& ctx) const {
    if (plan.coordinator.empty() && !is_undone_by(unfinished(marker_, ctx).backup, plan)) return;
    std::error_code ignored;
    std::filesystem::remove(marker_, ignored);
  }

 private:
  static constexpr unsigned owner_only = 0600;
  static constexpr std::string_view marker_ending = ".unfinished";

  struct unfinished_run {
    std::string path;
    world_size_backup backup;
  };

  static world_size_backup continued(unfinished_run earlier, const world_size_plan& plan,
                                     const context& ctx) {
    world_size_backup backup{plan.project, plan.fleet};
    const bool carried = !was_superseded(earlier.backup, plan);
    if (carried) backup.vms = std::move(earlier.backup.vms);
    const bool whole = record_changes(backup, plan) && carried;
    if (earlier.path.empty()) return backup;
    ctx.log(log_level::warning,
            whole
                ? "an earlier run did not finish; the backup holds the values from before that run"
                : cat("an earlier run did not finish, and others have written to its VMs since; "
                      "the backup holds the values that they wrote; to go back further, restore ",
                      earlier.path, " next, with ", option_name{"plan_restore's force"}));
    return backup;
  }

  // The same VMs may have been named in another way, such as by their group.
  void warn_of_other_fleets(const world_size_plan& plan, const context& ctx) const {
    namespace fs = std::filesystem;
    std::error_code unlisted;
    for (fs::directory_iterator each{folder_, unlisted}, end; each != end;
         each.increment(unlisted)) {
      const std::string marker = cat(folder_, "/", each->path().filename().string());
      if (!ends_with(marker, marker_ending) || marker == marker_) continue;
      const unfinished_run other = unfinished(marker, ctx.with_log([](auto, auto) {}));
      if (!shares_a_vm(other.backup, plan)) continue;
      ctx.log(
          log_level::warning,
          cat("an earlier run on ", other.backup.fleet, " did not finish, and has VMs in common ",
              "with this one; to go back to before it, restore this run's backup and then ",
              other.path));
    }
  }

  // Empty if there is none.
  unfinished_run unfinished(const std::string& marker, const context& ctx) const {
    const auto name = os::read_file(marker, ctx);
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
