#include "torchrun/flags.hpp"

#include <algorithm>

#include <CLI/App.hpp>
#include <boost/algorithm/string/case_conv.hpp>

#include "flag_types.hpp"
#include "output/console.hpp"
#include "text.hpp"
#include "torchrun/command_line.hpp"
#include "torchrun/flag_table.hpp"

namespace cli {
namespace {

roster::result<roster::quorum> parse_nnodes(const std::string& text) {
  auto hosts = roster::detail::parse_quorum(text);
  if (hosts && hosts->job.empty() && hosts->min > 0) return hosts;
  return invalid(roster::in_quotes(text), " is not a number of hosts")
      .with_hint("write N or MIN:MAX, with MIN from 1 to MAX");
}

std::string variable_for(std::string_view flag) {
  std::string name = boost::algorithm::to_upper_copy(cat("PET_", flag.substr(2)));
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

bool is_variable_meant(std::string_view flag, const CLI::App& command, const invocation& call) {
  // Detection reads it, as a sign of which host this is.
  if (flag == "--node-rank") return false;
  if (flag == "--module" || flag == "--no-python" || flag == "--run-path") return call.is_script;
  if (flag == "--local-ranks-filter") return command.count("--show-ranks") == 0;
  if (flag == "--rdzv-id") return command.count("--run-id") == 0 && !call.ctx.env("ROSTER_RUN_ID");
  // In a job that roster has started, these are roster's own.
  const bool describes_job =
      flag == "--nnodes" || flag == "--master-addr" || flag == "--master-port";
  return !describes_job || !call.ctx.env("ROSTER_FINGERPRINT");
}

}  // namespace

std::string torchrun_flags::origin_of(std::string_view flag) const {
  return is_typed(flag) ? std::string{flag} : variable_for(flag);
}

std::string torchrun_flags::value_of(std::string_view flag) const {
  const auto found = ignored.find(flag);
  return found == ignored.end() ? "" : found->second;
}

roster::result<std::vector<std::int32_t>> parse_ranks(std::string_view text) {
  std::vector<std::int32_t> ranks;
  for (const std::string& each : split(text, ',')) {
    const auto rank = roster::detail::parse_index(roster::detail::trim(each));
    if (!rank)
      return invalid(roster::in_quotes(each), " is not a rank").with_hint("write 0 or 0,8");
    ranks.push_back(*rank);
  }
  return ranks;
}

void add_torchrun_flags(CLI::App& command, torchrun_flags& flags, roster::run_options& options,
                        std::string& run_id) {
  constexpr const char* group = "As for torchrun";
  add_parsed(command, "--nnodes", flags.nnodes, parse_nnodes, "The number of hosts, as --wait-for")
      ->type_name("N|MIN:MAX")
      ->excludes("--wait-for")
      ->group(group);
  command.add_flag("--standalone", flags.standalone, "Run on this machine alone")->group(group);
  command.add_flag("-m,--module", flags.is_module, "The script is a module, as for python -m")
      ->group(group);
  command.add_flag("--no-python", flags.no_python, "The script is a program of its own")
      ->group(group);
  add_parsed(command, "--local-ranks-filter", options.shown_local_ranks, parse_ranks,
             "As --show-ranks, but by local rank on each host")
      ->type_name("N[,N...]")
      ->excludes("--show-ranks")
      ->group(group);
  command.add_option("--rdzv-id", run_id, "The same as --run-id")
      ->type_name("TEXT")
      ->excludes("--run-id")
      ->group(group);
  command.add_option("--role", options.role, "The workers' ROLE_NAME (default: default)")
      ->type_name("NAME")
      ->group(group);
  command.add_flag("--run-path", flags.run_path)->group("");
  command.add_flag("--virtual-local-rank", flags.virtual_local_rank)->group("");
  for (const torchrun_flag& each : torchrun_flag_table) {
    if (!each.why_ignored.empty()) {
      const auto keep = [&flags, &each](const std::string& value) {
        flags.ignored.emplace(each.name, value);
      };
      const std::string names = cat(each.short_name, each.short_name.empty() ? "" : ",", each.name);
      command.add_option_function<std::string>(names, keep)->group("");
    }
    // Scripts for torchrun override a flag by giving it again.
    command.get_option(std::string{each.name})->take_last();
  }
}

roster::result<void> take_torchrun_variables(CLI::App& command, torchrun_flags& flags,
                                             const invocation& call) {
  for (const torchrun_flag& each : torchrun_flag_table) {
    CLI::Option* option = command.get_option(std::string{each.name});
    const std::string variable = variable_for(each.name);
    const auto value = call.ctx.env(variable);
    if (!value || option->count() != 0 || !is_variable_meant(each.name, command, call)) continue;
    flags.from_variables.insert(each.name);
    try {
      option->add_result(*value)->run_callback();
    } catch (const CLI::Error& refused) {
      return invalid(variable, ", which stands for ", refused.what());
    }
  }
  return {};
}

void refuse_torchrun_features(const torchrun_flags& flags, const invocation& call) {
  if (flags.is_module && flags.no_python) {
    throw CLI::ValidationError{cat(flags.origin_of("--module"), " and ",
                                   flags.origin_of("--no-python"), " exclude each other")};
  }
  const auto refuse = [&](std::string_view flag, std::string_view why) {
    throw CLI::ValidationError{flags.origin_of(flag),
                               cat(why, ", and write:\n  ", roster_line_for(call, ""))};
  };
  if (flags.virtual_local_rank) {
    refuse("--virtual-local-rank",
           "each worker sees all of its host's GPUs; have the script take the one of LOCAL_RANK");
  }
  const std::string plugin = flags.value_of("--logs-specs");
  if (!plugin.empty() && plugin != "default")
    refuse("--logs-specs", "torchrun's plug-ins are not loaded; keep the output with --log-dir");
}

void note_ignored_flags(const torchrun_flags& flags) {
  for (const torchrun_flag& each : torchrun_flag_table) {
    if (flags.ignored.count(each.name) != 0)
      note(cat(flags.origin_of(each.name), " is ignored: ", each.why_ignored));
  }
}

roster::os::command worker_command(const torchrun_flags& flags, const invocation& call) {
  const bool is_module = flags.is_module && !flags.run_path;
  if (!is_module && !flags.run_path && (flags.no_python || !call.is_script))
    return {call.command.front(), {call.command.begin() + 1, call.command.end()}};
  roster::os::command python{call.ctx.env("PYTHON_EXEC").value_or("python3"), {"-u"}};
  if (is_module) python.arguments.emplace_back("-m");
  python.arguments.insert(python.arguments.end(), call.command.begin(), call.command.end());
  return python;
}

}  // namespace cli
