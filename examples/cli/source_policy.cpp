#include "source_policy.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <CLI/App.hpp>

#include <roster/scheduler/detail/other_hosts.hpp>
#include <roster/source/detected.hpp>
#include <roster/source/merge.hpp>

#include "output/console.hpp"
#include "text.hpp"

namespace cli {
namespace {

void check_named_ports(const source_flags& flags) {
  std::string takers;
  for (const auto& kind : flags.kinds) {
    if (!kind->traits().has_named_ports) continue;
    takers += cat(takers.empty() ? "" : " or ", kind->traits().name);
  }
  for (const port_flag& port : flags.ports) {
    const auto takes_it = [&](const source_string& source) {
      return flags.kind_of(source).traits().has_named_ports &&
             (port.job.empty() || port.job == source.job_or_worker());
    };
    if (port.name.empty() || std::any_of(flags.sources.begin(), flags.sources.end(), takes_it)) {
      continue;
    }
    throw CLI::ValidationError{"--port", cat("the port ", roster::in_quotes(port.name),
                                             " is not a number from 1 to 65535; only a ", takers,
                                             " source has named ports")};
  }
}

void check_flags_are_used(const source_flags& flags) {
  for (const auto& kind : flags.kinds) {
    const auto is_its = [&](const source_string& each) {
      return &flags.kind_of(each) == kind.get();
    };
    if (std::none_of(flags.sources.begin(), flags.sources.end(), is_its)) {
      kind->refuse_unused_flags(flags);
    }
  }
}

void warn_of_idle_flags(const source_flags& flags) {
  for (const kind_flag& flag : flags.kind_flags) {
    if (flag.option->count() == 0) continue;
    std::string takers;
    bool heeded = false;
    for (const source_kind* kind : flag.takers) {
      const source_traits traits = kind->traits();
      takers += cat(takers.empty() ? "" : " or ", traits.name);
      heeded = heeded || (flags.sources.empty() && traits.detected);
      for (const source_string& each : flags.sources) heeded = heeded || each.kind == traits.name;
    }
    if (!heeded)
      warn(cat(flag.option->get_name(), " has no effect without a source of the kind ", takers));
  }
}

roster::any_policy make_detected(const source_flags& flags) {
  roster::detect_options options;
  for (const auto& kind : flags.kinds) kind->prepare_detection(options, flags);
  return roster::detected{std::move(options)};
}

}  // namespace

roster::any_policy make_policy(const source_flags& flags) {
  check_named_ports(flags);
  check_flags_are_used(flags);
  warn_of_idle_flags(flags);
  if (flags.sources.empty()) return make_detected(flags);
  std::vector<roster::any_policy> parts;
  parts.reserve(flags.sources.size());
  for (const source_string& each : flags.sources) {
    parts.push_back(flags.kind_of(each).make(each, flags));
  }
  if (parts.size() == 1) return std::move(parts.front());
  return roster::merge{std::move(parts)};
}

bool environment_names_cluster(const roster::context& ctx) {
  const auto found = roster::detected{}.resolve(ctx);
  return found || found.error().code() != roster::errc::absent;
}

std::size_t detected_host_count(const roster::context& ctx) {
  const auto found = roster::detected{}.resolve(ctx);
  return found ? roster::detail::count_hosts(found->spec()) : 0;
}

}  // namespace cli
