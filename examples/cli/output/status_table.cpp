#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include <roster/detail/duration_text.hpp>
#include <roster/os/detail/utc_time.hpp>
#include <roster/run/detail/rank_text.hpp>

#include "output/status_output.hpp"
#include "output/table.hpp"
#include "text.hpp"

namespace cli {
namespace {

using roster::host_role;
using roster::detail::in_words;

std::string remarks_on(const roster::host_status& host) {
  std::string text;
  const auto add = [&text](bool holds, const std::string& remark) {
    if (holds) text += cat(text.empty() ? "" : ", ", remark);
  };
  add(host.leader, "leader");
  add(host.self, "this host");
  for (const std::string& each : host.other_jobs) add(true, "runs " + each);
  add(host.finished, "finished");
  add(!host.reason.empty(), host.reason);
  add(!host.notice.empty(), cat(host.notice, " ", roster::detail::when_in_words(host.ends_in)));
  return text;
}

std::string state_in_words(const roster::job_status& job) {
  if (job.state == roster::job_state::running)
    return cat("running round ", job.round, " for ", in_words(job.running_for));
  if (job.state == roster::job_state::stopping) return cat("stopping round ", job.round);
  return cat(name_of(job.state),
             job.round == 0 ? ", before the first round" : cat(", after round ", job.round));
}

std::string count_of_hosts(const roster::job_status& job) {
  const auto members = count_in_role(job, host_role::member);
  const auto spares = count_in_role(job, host_role::spare);
  const auto aside = count_in_role(job, host_role::set_aside);
  return cat(members, members == 1 ? " member, " : " members, ", spares,
             spares == 1 ? " spare, " : " spares, ", aside == 0 ? "" : cat(aside, " set aside, "),
             count_in_role(job, host_role::missing), " missing");
}

std::string failure_in_words(const roster::failed_worker_status& failure) {
  const std::time_t when = std::chrono::system_clock::to_time_t(failure.time);
  return cat(failure.description, ", in round ", failure.round, " at ",
             roster::detail::utc_text(roster::detail::iso_seconds, when));
}

std::string summary_of(const roster::job_status& job) {
  const roster::host_status* leader = leader_of(job);
  std::vector<std::vector<std::string>> rows;
  const auto add = [&rows](const char* label, const std::string& text) {
    if (!text.empty()) rows.push_back({label, text});
  };
  add("Run id:", job.run_id);
  add("State:", state_in_words(job));
  add("Waiting:", job.waiting);
  add("Leader:", leader != nullptr ? leader->name
                                   : "none has answered; this is only what this host last knew");
  if (leader != nullptr) add("Hosts:", count_of_hosts(job));
  if (job.round != 0)
    add("Ranks:", cat(job.world_size, ", with the coordinator at ", job.coordinator));
  add("Restarts:", cat(job.restarts, " of ", job.max_restarts, " used, ",
                       job.max_restarts - std::min(job.restarts, job.max_restarts), " left"));
  if (job.last_failure) {
    add("Last failure:", failure_in_words(*job.last_failure));
    add("", job.last_failure->last_line);
  }
  add("Last ended:", job.last_end);
  for (const std::string& each : job.stop_troubles) add("While stopping:", each);
  return in_columns(rows);
}

}  // namespace

const char* name_of(roster::job_state state) {
  if (state == roster::job_state::running) return "running";
  if (state == roster::job_state::stopping) return "stopping";
  return state == roster::job_state::ending ? "ending" : "meeting";
}

const char* name_of(host_role role) {
  if (role == host_role::member) return "member";
  if (role == host_role::set_aside) return "set-aside";
  return role == host_role::spare ? "spare" : "missing";
}

std::int64_t count_in_role(const roster::job_status& job, host_role role) {
  return std::count_if(job.hosts.begin(), job.hosts.end(),
                       [role](const roster::host_status& each) { return each.role == role; });
}

const roster::host_status* leader_of(const roster::job_status& job) {
  const auto leads = [](const roster::host_status& each) { return each.leader; };
  const auto found = std::find_if(job.hosts.begin(), job.hosts.end(), leads);
  return found == job.hosts.end() ? nullptr : &*found;
}

// A terminal shows the end of a long table, so the missing hosts and the summary come last.
std::string status_table(const roster::job_status& job, const maybe_stacks& stacks) {
  if (job.hosts.empty()) return summary_of(job);
  const auto has_address = [](const roster::host_status& each) {
    return each.address != each.name;
  };
  const bool shows_addresses = std::any_of(job.hosts.begin(), job.hosts.end(), has_address);
  std::vector<std::vector<std::string>> rows{
      {"HOST", shows_addresses ? "ADDRESS" : "", "ROLE", "RANKS"}};
  for (const host_role role : all_roles) {
    for (const roster::host_status& each : job.hosts) {
      if (each.role != role) continue;
      rows.push_back({each.name, shows_addresses ? each.address : "", name_of(role),
                      each.ranks.empty() ? "-" : roster::detail::rank_ranges(each.ranks),
                      remarks_on(each)});
    }
  }
  return cat(in_columns(rows), "\n", summary_of(job),
             stacks ? cat("\n", stacks->report, "\n") : "");
}

}  // namespace cli
