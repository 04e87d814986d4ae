#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include <roster/world_size/editor.hpp>

#include "commands/commands.hpp"
#include "flag_types.hpp"
#include "network.hpp"
#include "output/console.hpp"
#include "output/world_size_output.hpp"
#include "signals.hpp"
#include "source_flags.hpp"
#include "text.hpp"

namespace cli {
namespace {

struct world_size_flags {
  source_flags shared;
  std::optional<source_string> group;
  roster::world_size_options options;
  std::optional<std::string> template_path;
  std::optional<std::string> coordinator_template_path;
  roster::template_syntax syntax = roster::template_syntax::automatic;
  std::optional<std::string> restore_path;
  bool force = false;
  bool dry_run = false;
  bool json = false;
};

roster::result<source_string> parse_group_source(std::string_view value) {
  auto source = parse_source(value);
  if (source && is_instance_group(*source) && source->job.empty() && !source->argument.empty()) {
    return source;
  }
  return invalid(roster::in_quotes(value), " is not gce:[PROJECT/]LOCATION/GROUP");
}

roster::result<std::size_t> parse_client_count(std::string_view value) {
  constexpr std::size_t most = roster::world_size_options::most_clients;
  std::size_t count = 0;
  const char* end = value.data() + value.size();
  const auto read = std::from_chars(value.data(), end, count);
  if (read.ec == std::errc{} && read.ptr == end && count <= most) return count;
  return invalid(roster::in_quotes(value), " is not a number from 0 to ", most);
}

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

void add_fleet_flags(CLI::App& command, world_size_flags& flags) {
  constexpr const char* heading = "Which VMs";
  auto* group = add_parsed(command, "GROUP", flags.group, parse_group_source,
                           "gce:[PROJECT/]LOCATION/GROUP, ranked by name")
                    ->type_name("");
  command
      .add_option("--project", flags.shared.google.project,
                  "The project (default: from gcloud's variables)")
      ->type_name("PROJECT")
      ->group(heading);
  command
      .add_option("--zone", flags.options.location, "The zone (default: from gcloud's variables)")
      ->type_name("ZONE")
      ->group(heading);
  command.add_option("--coordinator-name", flags.options.coordinator_name, "The VM of rank 0")
      ->type_name("NAME")
      ->group(heading)
      ->excludes(group);
  command
      .add_option("--client-name", flags.options.client_name,
                  "The clients' names, as in 'fl-client-{rank}'")
      ->type_name("NAME")
      ->group(heading)
      ->excludes(group);
  add_parsed(command, "--num-clients,--num_clients", flags.options.num_clients, parse_client_count,
             "The clients get ranks 1 to N (default: 20, but the\ndefault is refused if it would "
             "shrink the fleet)")
      ->type_name("N")
      ->group(heading)
      ->excludes(group);
}

// An empty path is likely an unset variable, and must fail rather than count as no flag.
CLI::Option* add_path(CLI::App& command, const std::string& flag,
                      std::optional<std::string>& target, const std::string& help) {
  const auto take = [](const std::string& path) -> roster::result<std::string> {
    if (path.empty()) return invalid("the path is empty");
    return path;
  };
  return add_parsed(command, flag, target, take, help)->type_name("FILE");
}

void add_script_flags(CLI::App& command, world_size_flags& flags) {
  using syntax = roster::template_syntax;
  constexpr const char* heading = "Startup scripts";
  add_path(command, "--template", flags.template_path,
           "A startup script in which {rank_arg}, {host_arg},\n{world_size_arg} and {nic_arg} are "
           "filled in")
      ->group(heading);
  add_path(command, "--coordinator-template", flags.coordinator_template_path,
           "Like --template, but for rank 0")
      ->group(heading);
  add_choice<syntax, syntax>(
      command, "--template-syntax", flags.syntax,
      {{"python", syntax::python}, {"shell", syntax::shell}},
      "In python syntax, other braces are doubled\n(default: guessed from the text)")
      ->type_name("python|shell")
      ->group(heading);
  command.add_option("--nic", flags.options.nic, "The value of {nic_arg} (default: ens4)")
      ->type_name("NAME")
      ->group(heading);
}

void add_restore_flags(CLI::App& command, world_size_flags& flags) {
  constexpr const char* heading = "Undoing";
  const auto others =
      command.get_options([&command](CLI::Option* each) { return each != command.get_help_ptr(); });
  auto* restore =
      add_path(command, "--restore", flags.restore_path, "Put back the values that a run saved")
          ->group(heading);
  // CLI11's excludes() would list every one of them in the help.
  restore->each([others](const std::string&) {
    for (const CLI::Option* other : others) {
      if (other->count() > 0)
        throw CLI::ValidationError{"it cannot be used with " + other->get_name()};
    }
  });
  command
      .add_flag("--force", flags.force,
                "Restore even a VM that was changed or recreated\nafter the backup")
      ->group(heading)
      ->needs(restore);
}

}  // namespace

action declare_world_size(CLI::App& command) {
  const auto flags = std::make_shared<world_size_flags>();
  add_fleet_flags(command, *flags);
  add_script_flags(command, *flags);
  add_restore_flags(command, *flags);
  command.add_flag("--dry-run", flags->dry_run, "Show each VM's changes, and write nothing");
  add_choice<bool, bool>(command, "--format", flags->json, {{"table", false}, {"json", true}},
                         "How to print the result (default: table)")
      ->type_name("table|json");
  add_common_flags(command, flags->shared);
  command.get_option("--timeout")->description("Give up after this long (default: 600)");
  add_google_client_flags(command, flags->shared.google.client);
  return [flags](const invocation& call) { return run_world_size(*flags, call); };
}

}  // namespace cli
