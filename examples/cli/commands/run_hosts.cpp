#include "commands/run_hosts.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <CLI/App.hpp>

#include <roster/os/machine.hpp>
#include <roster/scheduler/detail/find_launcher.hpp>
#include <roster/scheduler/detail/other_hosts.hpp>

#include "output/console.hpp"
#include "source_policy.hpp"
#include "text.hpp"
#include "torchrun/command_line.hpp"

namespace cli {
namespace {

using roster::detail::is_local_only;

bool has_list(const source_flags& shared) {
  return !shared.sources.empty() || !shared.quorums.empty();
}

bool is_one_of_a_launchers(const roster::context& ctx) {
  const auto starter = roster::detail::find_launcher(ctx);
  return !starter || (*starter && (*starter)->size != 1);
}

bool lists_only_loopback(const source_flags& shared) {
  return shared.sources.size() == 1 && shared.any_source(&source_traits::is_literal) &&
         is_local_only(shared.sources.front().argument);
}

bool names_this_machine(const std::string& address, const roster::context& ctx) {
  const roster::os::machine own = roster::os::this_machine(ctx);
  const auto is_it = [host = roster::detail::canonical_host(address)](const std::string& each) {
    return roster::detail::canonical_host(each) == host;
  };
  return is_local_only(address) || std::any_of(own.names.begin(), own.names.end(), is_it) ||
         std::any_of(own.addresses.begin(), own.addresses.end(), is_it);
}

// Without the port 0, which to torchrun is any free one.
std::string endpoint_of(const torchrun_flags& flags) {
  const std::string text = flags.value_of("--rdzv-endpoint");
  return roster::detail::ends_with(text, ":0") ? text.substr(0, text.size() - 2) : text;
}

// Variables are left to `sign_of_other_hosts`, which weighs them against each other.
std::string typed_endpoint(const torchrun_flags& flags) {
  return flags.is_typed("--rdzv-endpoint") ? endpoint_of(flags) : "";
}

bool has_local_endpoint(const torchrun_flags& given) {
  return !typed_endpoint(given).empty() && is_local_only(typed_endpoint(given));
}

bool is_later_node(const torchrun_flags& given) {
  const std::string node = given.value_of("--node-rank");
  return !node.empty() && node != "0";
}

// Whether the flags say, as they would to torchrun, that no other host is to come.
bool asks_for_one_host(const torchrun_flags& given, const roster::context& ctx) {
  if (given.standalone) return true;
  if (given.nnodes && given.nnodes->max > 1) return false;
  const std::string endpoint = typed_endpoint(given);
  return has_local_endpoint(given) || (given.nnodes && given.is_typed("--nnodes") &&
                                       (endpoint.empty() || names_this_machine(endpoint, ctx)));
}

// With `takes_own_name`, this machine's name is no sign of others.
std::optional<std::string> flag_for_other_hosts(const run_flags& flags, bool takes_own_name,
                                                const roster::context& ctx) {
  const auto is_remote = [&](const std::string& host) {
    return !host.empty() && !(takes_own_name ? names_this_machine(host, ctx) : is_local_only(host));
  };
  const torchrun_flags& given = flags.torchrun;
  const roster::meet_options& meeting = flags.meeting.options;
  if (!given.standalone) {
    if (is_remote(typed_endpoint(given))) return "--rdzv-endpoint";
    if (is_later_node(given)) return "--node-rank";
    const bool needs_others =
        given.nnodes &&
        (given.nnodes->min > 1 || (given.nnodes->max > 1 && !has_local_endpoint(given)));
    if (needs_others && given.is_typed("--nnodes")) return "--nnodes";
    if (given.is_typed("--master-addr") && is_remote(flags.rendering.master_addr))
      return "--master-addr";
  }
  if (is_remote(meeting.listen_address)) return "--meet-address";
  if (meeting.lead) return "--lead";
  if (meeting.allow_minority) return "--allow-minority";
  if (flags.shared.task && flags.shared.task->index != 0) return "--task";
  for (const kind_flag& each : flags.shared.kind_flags) {
    if (each.option->count() != 0) return each.option->get_name();
  }
  return std::nullopt;
}

// A list that begins with the host at which torchrun would have met.
std::string likely_source(const run_flags& flags) {
  std::string first = endpoint_of(flags.torchrun);
  if (first.empty()) first = flags.rendering.master_addr;
  const bool is_known = roster::parse_address(first, 1) && !is_local_only(first);
  const std::string host = is_known ? roster::detail::canonical_host(first) : "HOST1";
  std::string source =
      "static:" + (host.find(':') == std::string::npos ? host : cat("[", host, "]"));
  const std::size_t hosts = flags.torchrun.nnodes ? flags.torchrun.nnodes->max : 2;
  for (std::size_t i = 2; i <= std::min<std::size_t>(hosts, 4); ++i) source += cat(",HOST", i);
  return hosts > 4 ? source + ",..." : source;
}

roster::error unlisted_hosts(const std::string& sign, const run_flags& flags,
                             const invocation& call) {
  const bool is_slurm = call.ctx.env("SLURM_JOB_ID").has_value();
  const char* fix = is_slurm ? "start it on every node with srun"
                             : "name a source that lists the hosts, such as static:oak,fir, "
                               "file:PATH, k8s:SELECTOR or gce";
  return invalid(sign, ", so this job seems to have several hosts, but nothing lists them")
      .with_hint(fix,
                 "; or give static:localhost to run on this machine alone. For several hosts, ",
                 "write:\n  ", is_slurm ? "srun --ntasks-per-node=1 " : "",
                 roster_line_for(call, is_slurm ? "" : likely_source(flags)));
}

void keep_to_this_machine(run_flags& flags) {
  flags.shared.sources = {*parse_source("static:127.0.0.1")};
  flags.meeting.options.listen_address = "127.0.0.1";
  flags.meeting.options.port = 0;
  // A second torchrun at that endpoint would have joined this job. At a port of its own, a second
  // agent would not be refused, but run the job again.
  const torchrun_flags& given = flags.torchrun;
  if (given.standalone || !given.nnodes || given.nnodes->max == 1) return;
  warn("the job runs on this machine alone, since no source lists other hosts");
  const auto endpoint = roster::parse_address(given.value_of("--rdzv-endpoint"), 29400);
  if (endpoint) flags.meeting.options.port = endpoint->port;
}

void check_standalone(const run_flags& flags) {
  const torchrun_flags& given = flags.torchrun;
  const bool is_listed = has_list(flags.shared);
  if (!given.standalone || (is_listed && !given.is_typed("--standalone"))) return;
  if (!is_listed && (!given.nnodes || given.nnodes->min == 1)) return;
  throw CLI::ValidationError{
      given.origin_of("--standalone"),
      cat("it means this machine alone, and so excludes ",
          is_listed ? "a source and --wait-for" : given.origin_of("--nnodes") + " above 1")};
}

// With a scheduler's job for each node, each would run alone, where torchrun would have joined
// them.
std::optional<std::string> sign_beyond_allocation(const run_flags& flags,
                                                  const roster::context& ctx) {
  const torchrun_flags& given = flags.torchrun;
  if (!given.nnodes || given.nnodes->max == 1 || detected_host_count(ctx) != 1) return std::nullopt;
  const std::string endpoint = endpoint_of(given);
  if (!endpoint.empty() && !names_this_machine(endpoint, ctx))
    return given.origin_of("--rdzv-endpoint") + " is another host";
  if (is_later_node(given)) return "--node-rank is given";
  return std::nullopt;
}

// A script for one host exports its own name as the master's.
roster::context without_own_master(const roster::context& ctx) {
  return ctx.with_env([ctx](std::string_view name) {
    const auto value = ctx.env(name);
    return name == "MASTER_ADDR" && value && names_this_machine(*value, ctx) ? std::nullopt : value;
  });
}

// A static list never grows, so there is nothing to wait for.
roster::result<void> check_static_list(const run_flags& flags, const roster::context& ctx) {
  const auto& sources = flags.shared.sources;
  const auto is_static = [&flags](const source_string& each) {
    return flags.shared.kind_of(each).traits().is_literal;
  };
  if (sources.empty() || !std::all_of(sources.begin(), sources.end(), is_static)) return {};
  const auto found = make_policy(flags.shared).resolve(ctx);
  if (!found) return found.error();
  const std::size_t hosts = roster::detail::count_hosts(found->spec());
  const std::size_t wanted = flags.torchrun.nnodes->min;
  if (hosts >= wanted) return {};
  return invalid(flags.torchrun.origin_of("--nnodes"), " asks for ", wanted,
                 " hosts, but the list has only ", hosts, " of them");
}

// The hosts are listed, by a source or by the environment.
roster::result<void> set_host_count(run_flags& flags, const roster::context& ctx) {
  const torchrun_flags& given = flags.torchrun;
  if (!flags.shared.quorums.empty()) return {};
  const auto node = roster::detail::parse_unsigned(given.value_of("--node-rank"), INT32_MAX);
  if (node && *node >= (given.nnodes ? given.nnodes->max : 1))
    throw CLI::ValidationError{"--node-rank", cat("it needs --nnodes above ", *node)};
  // The variable yields to a cluster that is detected, and to a list that says "this machine".
  const bool knows_better = flags.shared.sources.empty() || lists_only_loopback(flags.shared);
  if (!given.nnodes || (knows_better && !given.is_typed("--nnodes"))) return {};
  flags.shared.quorums = {*given.nnodes};
  return check_static_list(flags, ctx);
}

// An operator's address would stay with a host that has gone, while rank 0 moves.
void drop_inherited_master(run_flags& flags, const roster::context& ctx) {
  std::string& master = flags.rendering.master_addr;
  const torchrun_flags& given = flags.torchrun;
  if (master.empty() || (given.is_typed("--master-addr") && !given.standalone)) return;
  if (lists_only_loopback(flags.shared) && names_this_machine(master, ctx)) return;
  note(given.origin_of("--master-addr") + " is ignored: the coordinator is wherever rank 0 is");
  master.clear();
}

}  // namespace

roster::result<void> settle_hosts(run_flags& flags, const invocation& call,
                                  const roster::context& ctx) {
  check_standalone(flags);
  const bool is_listed = has_list(flags.shared);
  const bool is_one_host = !is_listed && asks_for_one_host(flags.torchrun, ctx);
  if (!is_one_host && (is_listed || environment_names_cluster(ctx))) {
    if (const auto sign = is_listed ? std::nullopt : sign_beyond_allocation(flags, ctx))
      return unlisted_hosts(*sign, flags, call);
    if (auto counted = set_host_count(flags, ctx); !counted) return counted;
  } else {
    std::optional<std::string> sign;
    if (!is_one_host) {
      sign = roster::detail::sign_of_other_hosts(std::max(flags.options.processes, 1),
                                                 call.is_script ? without_own_master(ctx) : ctx);
    }
    if (const auto flag = flag_for_other_hosts(flags, is_one_host || call.is_script, ctx))
      sign = *flag + " is given";
    if (sign) return unlisted_hosts(*sign, flags, call);
    // Under a launcher, detection itself says that a list is missing.
    if (is_one_host || !is_one_of_a_launchers(ctx)) keep_to_this_machine(flags);
  }
  drop_inherited_master(flags, ctx);
  return {};
}

}  // namespace cli
