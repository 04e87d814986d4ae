#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include <roster/doctor/detail/check_outcome.hpp>
#include <roster/resolution.hpp>

namespace roster::detail {

/// Adds the addresses of `found` that `servers` lacks.
inline void add_servers(std::vector<address>& servers, const resolution& found) {
  std::set<std::string> seen;
  for (const address& each : servers) seen.insert(to_string(each));
  for (const job* tasks : jobs_by_rank(found.spec())) {
    for (const task each : *tasks) {
      const auto where = parse_address(each.address);
      if (where && seen.insert(to_string(*where)).second) servers.push_back(*where);
    }
  }
}

struct connection_fault {
  net::probe_outcome outcome;
  const char* words;
  const char* fix;
};

inline constexpr connection_fault connection_faults[] = {
    {net::probe_outcome::unknown_name, "with an unknown name",
     "for an unknown name, check its spelling and this machine's DNS"},
    {net::probe_outcome::refused, "refused",
     "a host that refuses is up, but nothing listens on that port: start its server, or correct "
     "the port"},
    {net::probe_outcome::timed_out, "timed out",
     "a timeout means that the host is down or that a firewall drops packets: allow the port from "
     "this "
     "machine, and check that both are on one network"},
    {net::probe_outcome::unreachable, "unreachable",
     "for an unreachable host, check this machine's routes"},
};

/// The first `serverless` members run no server, so a refusal from one of them is fine: it shows
/// that the host is up.
inline check_outcome judge_connections(std::vector<member_connection> all, std::size_t serverless) {
  const auto end = all.begin() + static_cast<std::ptrdiff_t>(serverless);
  const auto excused = std::remove_if(all.begin(), end, [](const member_connection& each) {
    return each.probe.outcome == net::probe_outcome::refused;
  });
  check_outcome verdict = passed({});
  if (serverless > 0) {
    verdict.detail = cat(end - excused, " of ", serverless,
                         " TPU workers refused the connection, which is expected: this Python does "
                         "not use the TPU through a server");
  }
  all.erase(excused, end);
  if (all.empty()) return verdict;

  std::size_t accepted = 0;
  clock::duration slowest{};
  for (const member_connection& each : all) {
    if (each.probe.outcome != net::probe_outcome::connected) continue;
    ++accepted;
    slowest = std::max(slowest, each.probe.elapsed);
  }
  verdict.detail += cat(serverless > 0 ? "; of the rest, " : "", accepted, " of ", all.size(),
                        " accepted a connection");
  if (accepted > 0) verdict.detail += cat(", the slowest in ", describe_time(slowest));

  for (const connection_fault& fault : connection_faults) {
    std::size_t count = 0;
    short_list names;
    for (const auto& [server, probe] : all) {
      if (probe.outcome != fault.outcome) continue;
      ++count;
      names.add(cat(to_string(server), " (", describe_time(probe.elapsed), ")"));
    }
    if (count == 0) continue;
    verdict.status = check_status::failed;
    verdict.detail += cat("; ", count, " ", fault.words, ": ", names.str());
    verdict.fix += cat(verdict.fix.empty() ? "" : "; ", fault.fix);
  }
  return verdict;
}

}  // namespace roster::detail
