#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/address.hpp>
#include <roster/detail/text.hpp>
#include <roster/resolution.hpp>

// Turns complete jobs into a resolution.
namespace roster::detail {

inline result<void> check_job_name(std::string_view name) {
  bool sound = !name.empty();
  for (const char c : name) sound = sound && !is_control(c);
  if (sound) return {};
  return invalid("the job name ", quote(name), " is empty or holds a control character");
}

/// For jobs whose addresses have been checked.
inline result<resolution> resolution_of(std::vector<job> jobs) {
  auto spec = cluster_spec::make(std::move(jobs));
  if (!spec) return spec.error();
  return resolution{std::move(*spec)};
}

/// Checks each address of `jobs`, and brings it to the form `host:port`.
template <class Jobs>
result<resolution> check_addresses(const Jobs& jobs, const default_ports& ports) {
  std::vector<job> checked;
  for (const job& listed : jobs) {
    if (auto named = check_job_name(listed.name()); !named) return named.error();
    job tasks{listed.name()};
    const std::uint16_t port = ports.of(listed.name());
    for (const task each : listed) {
      const auto where = parse_address(each.address, port);
      if (!where) return where.error().within(cat(listed.name(), ":", each.index));
      tasks.add(each.index, to_string(*where));
    }
    checked.push_back(std::move(tasks));
  }
  return resolution_of(std::move(checked));
}

}  // namespace roster::detail
