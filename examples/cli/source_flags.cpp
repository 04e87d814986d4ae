#include "source_flags.hpp"

#include <algorithm>
#include <locale>

#include <boost/algorithm/string/case_conv.hpp>

#include "flag_types.hpp"
#include "text.hpp"

namespace cli {
namespace {

roster::result<port_flag> parse_port_flag(std::string_view value) {
  const std::string job = take_prefix(value, '=').value_or("");
  if (!value.empty() && std::isalpha(value.front(), std::locale::classic())) {
    return port_flag{job, 0, std::string{value}};
  }
  return roster::parse_port(value).transform([&job](std::uint16_t n) { return port_flag{job, n}; });
}

roster::result<std::pair<std::string, std::string>> parse_rename(std::string_view value) {
  const std::string from = take_prefix(value, '=').value_or("");
  if (from.empty() || value.empty()) return invalid("write OLD=NEW, as in master=chief");
  return std::pair<std::string, std::string>{from, value};
}

roster::result<std::string> parse_fingerprint(const std::string& value) {
  const std::string digits = boost::algorithm::to_lower_copy(value);
  if (digits.size() == 16 && digits.find_first_not_of("0123456789abcdef") == std::string::npos) {
    return digits;
  }
  return invalid(roster::in_quotes(value), " is not a fingerprint of 16 hexadecimal digits");
}

void add_cluster_flags(CLI::App& command, source_flags& flags) {
  using roster::member_order;
  add_repeated(command, "--port", flags.ports, parse_port_flag,
               "For addresses without one (2222; 8470 for gce, tpu).\nFor gce, also a named port")
      ->type_name("[JOB=]N");
  add_parsed(command, "--task", flags.task, roster::parse_task_id,
             "This process's task, in place of finding it out")
      ->type_name("JOB:INDEX");
  command.add_option("--tasks-per-host", flags.tasks_per_host, "Make N tasks of each member")
      ->check(CLI::Range(1, 65535).description(""))
      ->type_name("N");
  add_repeated(command, "--rename-job", flags.renames, parse_rename, "As in master=chief")
      ->type_name("OLD=NEW");
  add_choice<decltype(flags.order), member_order>(
      command, "--order", flags.order,
      {{"address", member_order::address}, {"name", member_order::name}},
      "For listings without an order of their own\n(address for gce, as TensorFlow; else name)")
      ->type_name("address|name");
  add_parsed(command, "--expect-fingerprint", flags.expected_fingerprint, parse_fingerprint,
             "Fail unless the cluster has this fingerprint")
      ->type_name("HEX");
}

void add_waiting_flags(CLI::App& command, source_flags& flags) {
  constexpr const char* group = "Waiting";
  add_repeated(
      command, "--wait-for", flags.quorums, roster::parse_quorum,
      "Wait for exactly N members. N may be `all` (a managed\ngroup's target size) or MIN:MAX")
      ->type_name("[JOB=]N")
      ->group(group);
  add_seconds(command, "--settle", flags.settle,
              "With MIN:MAX, accept fewer than MAX once they have\nnot changed for this long (30)",
              true)
      ->group(group);
  add_seconds(command, "--interval", flags.interval, "The pause between polls (by source and size)")
      ->group(group);
}

std::string describe_source_kinds(const source_flags& flags) {
  std::string help = "Sources (JOB= defaults to worker; several are merged):\n";
  for (const auto& kind : flags.kinds) {
    std::string syntax{kind->traits().syntax};
    syntax.resize(std::max<std::size_t>(syntax.size(), 28), ' ');
    help += cat("  ", syntax, "  ", kind->traits().summary, "\n");
  }
  return help + "With no SOURCE the environment is examined, and the network is not used.";
}

}  // namespace

const port_flag* source_flags::port_for(std::string_view job) const {
  for (const std::string_view wanted : {job, std::string_view{}}) {
    const auto found = std::find_if(ports.rbegin(), ports.rend(),
                                    [wanted](const port_flag& each) { return each.job == wanted; });
    if (found != ports.rend()) return &*found;
  }
  return nullptr;
}

roster::default_ports source_flags::default_ports(std::uint16_t fallback) const {
  roster::default_ports chosen{fallback};
  for (const port_flag& each : ports) {
    if (each.number == 0) continue;
    if (each.job.empty()) {
      chosen.port = each.number;
    } else {
      chosen.by_job.emplace(chosen.by_job.begin(), each.job, each.number);
    }
  }
  return chosen;
}

const source_kind& source_flags::kind_of(const source_string& source) const {
  std::string names;
  for (const auto& each : kinds) {
    if (each->traits().name == source.kind) return *each;
    names += cat(names.empty() ? "" : ", ", each->traits().name);
  }
  refuse_source(source, cat("not a source. It must begin with one of ", names,
                            ", as in static:oak:2222 or file:hosts.txt"));
}

bool source_flags::any_source(bool source_traits::*trait) const {
  return std::any_of(sources.begin(), sources.end(),
                     [&](const source_string& each) { return kind_of(each).traits().*trait; });
}

void add_common_flags(CLI::App& command, source_flags& flags) {
  add_seconds(command, "--timeout", flags.timeout,
              "Give up after this long (120; 600 when waiting)");
  command.add_flag("-v,--verbose", flags.verbose, "Say what is being done, and why");
}

void add_source_flags(CLI::App& command, source_flags& flags) {
  add_repeated(command, "SOURCE", flags.sources, parse_source, "[JOB=]KIND[:ARGUMENT]; see below")
      ->type_name("");
  add_cluster_flags(command, flags);
  add_common_flags(command, flags);
  add_waiting_flags(command, flags);
  add_google_source_flags(command, flags.google);
  add_google_client_flags(command, flags.google.client);
  add_kube_client_flags(command, flags.kube);
  for (const auto& kind : flags.kinds) kind->add_flags(command);
  command.footer(describe_source_kinds(flags));
}

}  // namespace cli
