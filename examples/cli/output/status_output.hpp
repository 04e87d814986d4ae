#pragma once

#include <cstdint>
#include <string>

#include <roster/run/job_status.hpp>

// The formats of `roster status`. docs/operating.md fixes the last two.
namespace cli {

/// For people: what needs attention, and a row for each host.
std::string status_table(const roster::job_status& job);

/// One line.
std::string status_json(const roster::job_status& job);

/// Prometheus's text format.
std::string status_prometheus(const roster::job_status& job);

/// The words that all three use.
///@{
const char* name_of(roster::job_state state);
const char* name_of(roster::host_role role);
///@}

/// How many hosts have that role.
std::int64_t count_in_role(const roster::job_status& job, roster::host_role role);

/// Null if no leader has answered.
const roster::host_status* leader_of(const roster::job_status& job);

}  // namespace cli
