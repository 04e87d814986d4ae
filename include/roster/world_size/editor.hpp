#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>

#include <roster/world_size/backup.hpp>
#include <roster/world_size/detail/backup_store.hpp>
#include <roster/world_size/detail/fleet_planner.hpp>
#include <roster/world_size/detail/metadata_writer.hpp>
#include <roster/world_size/detail/restore_planner.hpp>
#include <roster/world_size/plan.hpp>

namespace roster {

/// Where `apply` keeps its backup, and how it reports progress.
struct world_size_apply_options {
  /// If empty: `roster/world-size` under `XDG_STATE_HOME`, or else under `~/.local/state`.
  std::string backup_folder{};
  /// Receives the backup's path, before the first write.
  std::function<void(const std::string& path)> on_backup{};
  /// Called with the number of VMs that are done, out of those that need a write.
  std::function<void(std::size_t done, std::size_t total)> on_progress{};
};

/// Writes rank, world size and the coordinator's address to Compute Engine VMs: plan, then apply.
/// It keeps its token and connections between calls; one thread may use it at a time.
class world_size_editor {
 public:
  /// Works over a transport and a token source, such as `net::beast_transport` and
  /// `google::default_credentials`.
  template <class Transport, class Tokens>
  world_size_editor(Transport transport, Tokens tokens, google::client_options client = {})
      : retry_{client.retry},
        api_{detail::compute_service, google::scopes::compute, std::move(client),
             net::any_transport{std::move(transport)}, google::any_tokens{std::move(tokens)}} {}

  /// Reads the fleet, and fails unless every VM exists and every script renders and fits.
  result<world_size_plan> plan(const world_size_options& options, const context& ctx = {}) {
    return detail::fleet_planner{api_, options, ctx.with_default_timeout()}.plan();
  }

  /// Plans to put a backup's values back. A VM that is gone is refused; so is one that was
  /// recreated, or whose saved keys have changed since, unless `force` is set.
  result<world_size_plan> plan_restore(const world_size_backup& backup, bool force = false,
                                       const context& ctx = {}) {
    return detail::plan_restore(api_, backup, force, ctx.with_default_timeout());
  }

  /// Saves a backup, then writes to each VM that needs it and waits for the operations. An error
  /// means that no VM was written to; any later failure, cancellation too, is in the report.
  result<world_size_report> apply(const world_size_plan& wanted,
                                  const world_size_apply_options& options = {},
                                  const context& ctx = {}) {
    if (auto go = ctx.may_continue(); !go) return go.error();
    const auto folder =
        options.backup_folder.empty() ? detail::default_backup_folder(ctx) : options.backup_folder;
    if (!folder) return folder.error();
    const detail::backup_store store{*folder, wanted.fleet};
    const auto path = store.save(wanted, ctx);
    if (!path) return path.error().within("saving the backup");
    if (options.on_backup && !path->empty()) options.on_backup(*path);

    detail::metadata_writer writer{api_, wanted, retry_, options.on_progress, ctx};
    world_size_report report{writer.run(), *path};
    // A VM that the plan refused was never part of the run, so it leaves nothing unfinished.
    const auto refused = std::count_if(wanted.vms.begin(), wanted.vms.end(),
                                       [](const vm_plan& vm) { return vm.refusal.has_value(); });
    if (report.count(vm_outcome::failed) == static_cast<std::size_t>(refused))
      store.finish(wanted, ctx);
    return report;
  }

 private:
  net::retry_policy retry_;
  detail::api_client api_;
};

}  // namespace roster
