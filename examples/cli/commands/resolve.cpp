#include <memory>
#include <utility>

#include <roster/ops/check.hpp>

#include "backends/meeting.hpp"
#include "commands/check.hpp"
#include "commands/commands.hpp"
#include "output/console.hpp"
#include "output/formats.hpp"
#include "sources.hpp"

namespace cli {
namespace {

struct resolve_flags {
  source_flags shared;
  meeting_flags meeting;
  const output_format* format = &format_named("table");
  render_options rendering;
};

roster::result<roster::resolution> find_cluster(const resolve_flags& flags,
                                                const roster::context& ctx) {
  if (flags.meeting.wanted) {
    return meet(flags.meeting, flags.shared, flags.rendering, {}, ctx)
        .transform(&held_meeting::cluster);
  }
  sources source{flags.shared};
  if (!flags.format->shows_part) source.until_whole();
  if (flags.format->need == need_self::yes) source.until_listed();
  auto found = source.snapshot(ctx);
  if (!found) return found;
  return identify(std::move(*found), flags.shared, flags.format->need, ctx);
}

// A format that names this process's task is likely to be used to start a process.
roster::result<void> check_before_start(roster::resolution found, const output_format& format,
                                        const roster::context& ctx) {
  if (format.need == need_self::yes) {
    // A ServerDef, the one binary format here, has indices of its own and may have gaps.
    if (format.binary) found.set_sparse_view(true);
    return require_sound_as_known(found, ctx);
  }
  if (format.need != need_self::wanted) return {};
  for (const auto& each :
       roster::check_cluster(found, {found.self(), roster::os::machine{}}, ctx)) {
    warn(each.message);
  }
  return {};
}

roster::result<void> run_resolve(resolve_flags& flags, const invocation& call) {
  const auto found = find_cluster(flags, with_console_log(call.ctx, flags.shared.verbose));
  if (!found) return found.error();
  const output_format& format = *flags.format;
  if (auto fit = check_before_start(*found, format, call.ctx); !fit) return fit;
  if (!flags.meeting.wanted) inherit_coordinator(flags.rendering, *found, call.ctx);
  flags.rendering.takes_any = flags.shared.takes_any();
  flags.rendering.tasks_per_host = flags.shared.tasks_per_host;
  return print_cluster(*found, format, flags.rendering);
}

}  // namespace

action declare_resolve(CLI::App& command) {
  const auto flags = std::make_shared<resolve_flags>();
  add_format_flag(command, flags->format);
  add_source_flags(command, flags->shared);
  add_optional_meeting_flags(command, flags->meeting);
  add_coordinator_flags(command, flags->rendering);
  return [flags, &command](const invocation& call) {
    if (!flags->meeting.wanted) refuse_meeting_flags(command);
    return run_resolve(*flags, call);
  };
}

}  // namespace cli
