#include "commands/run_hosts.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>

#include <CLI/App.hpp>

#include <roster/os/machine.hpp>
#include <roster/scheduler/detail/find_launcher.hpp>
#include <roster/scheduler/detail/other_hosts.hpp>

#include "source_policy.hpp"
#include "text.hpp"
#include "torchrun/command_line.hpp"

namespace cli {
namespace {

using roster::detail::is_local_only;

// Under a launcher or with --wait-for, detection itself says that a list is missing.
bool lacks_cluster(const source_flags& shared, const roster::context& ctx) {
  if (!shared.sources.empty() || !shared.quorums.empty()) return false;
  const auto starter = roster::detail::find_launcher(ctx);
  if (!starter || (*starter && (*starter)->size != 1)) return false;
  return !environment_names_cluster(ctx);
}

bool lists_only_loopback(const source_flags& shared) {
  return shared.sources.size() == 1 && shared.sources.front().kind == "static" &&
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

// Whether the flags say, as they would to torchrun, that no other host is to come.
bool asks_for_one_host(const run_flags& flags, const roster::context& ctx) {
  const torchrun_flags& given = flags.torchrun;
  if (!flags.shared.sources.empty() || !flags.shared.quorums.empty()) return false;
  if (given.nnodes && given.nnodes->min > 1) return false;
  const std::string endpoint = typed_endpoint(given);
  if (given.standalone || (!endpoint.empty() && is_local_only(endpoint))) return true;
  return given.nnodes && given.nnodes->max == 1 && given.is_typed("--nnodes") &&
         (endpoint.empty() || names_this_machine(endpoint, ctx));
}

std::optional<std::string> flag_for_other_hosts(const run_flags& flags, bool is_one_host,
                                                const roster::context& ctx) {
  const auto is_remote = [&](const std::string& host) {
    return !host.empty() && !(is_one_host ? names_this_machine(host, ctx) : is_local_only(host));
  };
  const torchrun_flags& given = flags.torchrun;
  const roster::meet_options& meeting = flags.meeting.options;
  if (!given.standalone) {
    if (is_remote(typed_endpoint(given))) return "--rdzv-endpoint";
    const std::string node = given.value_of("--node-rank");
    if (!node.empty() && node != "0") return "--node-rank";
  }
  if (!is_one_host && given.nnodes && given.nnodes->max > 1 && given.is_typed("--nnodes"))
    return "--nnodes";
  if (given.is_typed("--master-addr") && is_remote(flags.rendering.master_addr))
    return "--master-addr";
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
  const auto endpoint = roster::parse_address(given.value_of("--rdzv-endpoint"), 29400);
  if (endpoint) flags.meeting.options.port = endpoint->port;
}

void check_standalone(const run_flags& flags) {
  const torchrun_flags& given = flags.torchrun;
  const bool has_list = !flags.shared.sources.empty() || !flags.shared.quorums.empty();
  if (!given.standalone || (has_list && !given.is_typed("--standalone"))) return;
  if (!has_list && (!given.nnodes || given.nnodes->min == 1)) return;
  throw CLI::ValidationError{
      given.origin_of("--standalone"),
      cat("it means this machine alone, and so excludes ",
          has_list ? "a source and --wait-for" : given.origin_of("--nnodes") + " above 1")};
}

}  // namespace

roster::result<void> settle_hosts(run_flags& flags, const invocation& call,
                                  const roster::context& ctx) {
  check_standalone(flags);
  const torchrun_flags& given = flags.torchrun;
  const bool is_one_host = asks_for_one_host(flags, ctx);
  if (is_one_host || lacks_cluster(flags.shared, ctx)) {
    std::optional<std::string> sign;
    if (!is_one_host)
      sign = roster::detail::sign_of_other_hosts(std::max(flags.options.processes, 1), ctx);
    if (const auto flag = flag_for_other_hosts(flags, is_one_host, ctx)) sign = *flag + " is given";
    if (sign) return unlisted_hosts(*sign, flags, call);
    keep_to_this_machine(flags);
  } else if (given.nnodes && flags.shared.quorums.empty()) {
    // A cluster that is detected has its own size, which the variable may only confirm.
    const bool is_listed = !flags.shared.sources.empty() && !lists_only_loopback(flags.shared);
    if (is_listed || given.is_typed("--nnodes")) flags.shared.quorums = {*given.nnodes};
  }
  std::string& master = flags.rendering.master_addr;
  if (lists_only_loopback(flags.shared) && !given.is_typed("--master-addr") &&
      !is_local_only(master)) {
    master.clear();
  }
  return {};
}

}  // namespace cli
