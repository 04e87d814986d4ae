#include "meeting_flags.hpp"

#include <optional>
#include <string>
#include <utility>

#include <boost/algorithm/string/trim.hpp>

#include <roster/meeting/hmac_signer.hpp>
#include <roster/os/read_file.hpp>

#include "flag_types.hpp"
#include "output/console.hpp"
#include "text.hpp"

namespace cli {
namespace {

constexpr const char* meeting_heading = "Meeting";

// The secret is trimmed, so that a file and a variable give the same secret whatever an editor has
// put around it.
roster::result<std::optional<std::string>> read_secret(const meeting_flags& flags,
                                                       const roster::context& ctx) {
  std::optional<std::string> secret = ctx.env("ROSTER_SECRET");
  const std::string place = flags.secret_file.empty() ? "ROSTER_SECRET" : flags.secret_file;
  if (!flags.secret_file.empty()) {
    auto bytes = roster::os::read_file(flags.secret_file, ctx.with_default_timeout(), 64U << 10U);
    if (!bytes) return bytes.error().within("--secret-file");
    secret = std::move(*bytes);
  }
  if (!secret) return secret;
  if (secret->rfind("\xef\xbb\xbf", 0) == 0) secret->erase(0, 3);
  boost::algorithm::trim(*secret);
  if (secret->empty()) return invalid("the secret in ", place, " is empty");
  if (secret->size() < 16) {
    warn(cat("the secret in ", place,
             " is short enough to guess; make one with `openssl rand -hex 32`"));
  }
  return secret;
}

const CLI::Option* first_meeting_flag(const CLI::App& command) {
  for (const CLI::Option* each : command.get_options()) {
    const bool is_choice = each->check_name("--meet") || each->check_name("--no-meet");
    if (each->get_group() == meeting_heading && !is_choice && each->count() != 0) return each;
  }
  return nullptr;
}

}  // namespace

void add_meeting_flags(CLI::App& command, meeting_flags& flags) {
  roster::meet_options& options = flags.options;
  add_parsed(command, "--meet-port", options.port, roster::detail::parse_port,
             cat("The port that members meet on (default: ", roster::default_meeting_port, ")"))
      ->type_name("N")
      ->group(meeting_heading);
  command.add_option("--meet-address", options.listen_address, "Listen on this address alone")
      ->type_name("IP")
      ->group(meeting_heading);
  command
      .add_option("--run-id", options.run_id,
                  "Keeps this job apart from others on the same hosts\n(default: ROSTER_RUN_ID)")
      ->type_name("TEXT")
      ->group(meeting_heading);
  command
      .add_option("--secret-file", flags.secret_file,
                  "Meet only members that have the secret in this file\n(default: the value of "
                  "ROSTER_SECRET)")
      ->check([](const std::string& path) { return path.empty() ? "the path is empty" : ""; })
      ->type_name("PATH")
      ->group(meeting_heading);
  command.add_flag("--lead", options.lead, "Read the source at once, and call the others")
      ->group(meeting_heading);
  command
      .add_flag("--allow-minority", options.allow_minority,
                "Start without a majority of the listed members")
      ->group(meeting_heading);
  add_seconds(command, "--heartbeat-timeout", options.heartbeat_timeout,
              "Treat a member as gone once it has been silent for\nthis long (default: 10)")
      ->group(meeting_heading);
}

void add_optional_meeting_flags(CLI::App& command, meeting_flags& flags) {
  command.add_flag("--meet", flags.wanted, "Wait until the members have agreed on one list")
      ->group(meeting_heading);
  CLI::Option* alone =
      command.add_flag("--no-meet", flags.refused, "Read the source alone")->group(meeting_heading);
  add_meeting_flags(command, flags);
  for (CLI::Option* each : command.get_options()) {
    if (each != alone && each->get_group() == meeting_heading) each->excludes(alone);
  }
}

bool has_meeting_flag(const CLI::App& command) {
  return first_meeting_flag(command) != nullptr;
}

void refuse_meeting_flags(const CLI::App& command) {
  if (const CLI::Option* given = first_meeting_flag(command)) {
    throw CLI::RequiresError{given->get_name(), "--meet"};
  }
}

roster::result<roster::meet_options> meet_options_for(const meeting_flags& flags,
                                                      const source_flags& shared,
                                                      const roster::context& ctx) {
  roster::meet_options options = flags.options;
  const auto secret = read_secret(flags, ctx);
  if (!secret) return secret.error();
  if (*secret) options.signer = roster::hmac_signer{**secret};
  options.quorums = shared.quorums;
  for (roster::quorum& each : options.quorums) {
    for (const auto& [from, to] : shared.renames) {
      if (each.job == from) each.job = to;
    }
  }
  options.settle = shared.settle.value_or(options.settle);
  options.interval = shared.interval;
  options.task = shared.task;
  options.on_progress = show_wait;
  return options;
}

}  // namespace cli
