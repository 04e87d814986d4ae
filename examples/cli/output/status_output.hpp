#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <roster/run/job_status.hpp>

// The formats of `roster status`. docs/operating.md fixes the last two.
namespace cli {

/// What `--stacks` adds.
using maybe_stacks = std::optional<roster::job_stacks>;

/// For people: what needs attention, and a row for each host.
std::string status_table(const roster::job_status& job, const maybe_stacks& stacks);

/// One line.
std::string status_json(const roster::job_status& job, const maybe_stacks& stacks);

/// Prometheus's text format, which has no place for stacks.
std::string status_prometheus(const roster::job_status& job, const maybe_stacks& stacks);

/// In the order in which they are shown.
inline constexpr roster::host_role all_roles[] = {
    roster::host_role::member, roster::host_role::spare, roster::host_role::set_aside,
    roster::host_role::missing};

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
