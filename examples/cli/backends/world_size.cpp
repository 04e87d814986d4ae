#include "backends/world_size.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>

#include <CLI/Error.hpp>

#include <roster/world_size/editor.hpp>

#include "backends/clouds.hpp"
#include "backends/network.hpp"
#include "output/console.hpp"
#include "output/world_size_output.hpp"
#include "signals.hpp"
#include "text.hpp"

namespace cli {
namespace {

roster::result<void> load_template(const std::optional<std::string>& path,
                                   roster::template_syntax syntax, const roster::context& ctx,
                                   std::optional<roster::script_template>& target) {
  if (!path) return {};
  const auto bytes = roster::os::read_file(*path, ctx, roster::script_template::largest_template);
  if (!bytes) return bytes.error();
  auto parsed = roster::script_template::parse(*bytes, syntax);
  if (!parsed) return parsed.error().within(*path);
  for (const std::string& line : parsed->warnings()) warn(cat(*path, ": ", line));
  target = std::move(*parsed);
  return {};
}

roster::world_size_options chosen_fleet(const world_size_flags& flags) {
  roster::world_size_options options = flags.options;
  options.project = flags.shared.google.project;
  if (flags.group) {
    const roster::gce_options named = gce_options_for(*flags.group, flags.shared);
    options.project = named.project;
    options.group = named.group;
    if (!named.location.empty()) options.location = named.location;
  } else if (options.coordinator_name.empty() || options.client_name.empty()) {
    throw CLI::ValidationError{
        "give --coordinator-name and --client-name, or a group, or --restore"};
  }
  return options;
}

roster::result<roster::world_size_plan> plan_from_flags(roster::world_size_editor& editor,
                                                        const world_size_flags& flags,
                                                        const roster::context& ctx) {
  if (flags.restore_path) {
    const auto backup = roster::read_world_size_backup(*flags.restore_path, ctx);
    if (!backup) return backup.error();
    return editor.plan_restore(*backup, flags.force, ctx);
  }
  roster::world_size_options options = chosen_fleet(flags);
  auto loaded = load_template(flags.template_path, flags.syntax, ctx, options.script);
  if (!loaded) return loaded.error();
  loaded =
      load_template(flags.coordinator_template_path, flags.syntax, ctx, options.coordinator_script);
  if (!loaded) return loaded.error();
  return editor.plan(options, ctx);
}

roster::world_size_apply_options console_listeners() {
  roster::world_size_apply_options options;
  options.on_backup = [](const std::string& path) {
    note(cat("the old values are saved; to put them back, give --restore ", path));
  };
  options.on_progress = [](std::size_t done, std::size_t total) {
    show_progress(done, total, cat(done, " of ", total, " VMs"));
  };
  return options;
}

bool changes_a_script(const roster::vm_plan& vm) {
  return std::any_of(vm.changes.begin(), vm.changes.end(), [](const auto& change) {
    return change.key == roster::metadata_keys::startup_script;
  });
}

}  // namespace

roster::result<void> run_world_size(const world_size_flags& flags, const invocation& call) {
  constexpr std::chrono::seconds waiting_timeout{600};
  const roster::context ctx = with_console_log(call.ctx, flags.shared.verbose)
                                  .with_timeout(flags.shared.timeout.value_or(waiting_timeout));
  const auto before_any_write = [](const roster::error& cause) {
    return fail(cause.code(), cause.message(), "; no VM was changed");
  };
  roster::world_size_editor editor{make_transport(), make_credentials(),
                                   flags.shared.google.client};
  const auto plan = plan_from_flags(editor, flags, ctx);
  if (!plan) return before_any_write(plan.error());
  for (const std::string& line : plan->warnings) warn(line);

  // Whoever interrupts the writes must still learn which VMs were changed.
  std::optional<clean_up_scope> until_reported;
  if (!flags.dry_run) until_reported.emplace();
  const auto report =
      flags.dry_run ? foresee(*plan) : editor.apply(*plan, console_listeners(), ctx);
  if (!report) return before_any_write(report.error());
  const auto render = flags.json ? render_world_size_json : render_world_size_table;
  if (auto printed = print(render({*plan, *report, flags.dry_run})); !printed) return printed;
  if (std::any_of(plan->vms.begin(), plan->vms.end(), changes_a_script)) {
    note("a startup script takes effect at the VM's next boot");
  }
  if (flags.dry_run) note("this was a dry run; no VM was changed");

  const std::size_t failed = report->count(roster::vm_outcome::failed);
  if (failed == 0) return {};
  return fail(roster::errc::conflict, failed, " of ", plan->vms.size(), " VMs ",
              flags.dry_run ? "would fail"
                            : "failed; when you have fixed the cause, run this again to finish");
}

}  // namespace cli
