#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/address.hpp>
#include <roster/resolution.hpp>

namespace roster::detail {

/// Adds `copies` tasks from `index` on, the first at `first_address` and the rest on rising ports.
inline result<void> add_copies(job& tasks, std::int32_t index, std::string_view first_address,
                               std::int32_t copies) {
  if (copies == 1) {
    tasks.add(index, first_address);
    return {};
  }
  auto where = parse_address(first_address);
  if (!where) return where.error();
  if (where->port + copies > 65536) {
    return invalid(copies, " tasks on ", first_address, " would need ports above 65535");
  }
  for (std::int32_t i = 0; i < copies; ++i, ++where->port) tasks.add(index + i, to_string(*where));
  return {};
}

/// `found` with each task moved to `seat_of(task_id)`, and all that is known of it moved along.
/// With `copies`, each task becomes that many, from its seat on. `seat_of` must send all tasks of a
/// job to one job.
template <class SeatOf>
result<resolution> renumber(resolution found, SeatOf seat_of, std::int32_t copies = 1) {
  const auto new_name = [&seat_of](const std::string& old) { return seat_of(task_id{old, 0}).job; };
  const auto seats_of = [&](const task_id& id) -> std::vector<task_id> {
    // TensorFlow keeps an evaluator outside the cluster, where no index can shift.
    if (found.spec().find(id.job) == nullptr) return {{new_name(id.job), id.index}};
    std::vector<task_id> seats{seat_of(id)};
    for (std::int32_t i = 1; i < copies; ++i) seats.push_back({seats[0].job, seats[0].index + i});
    return seats;
  };

  std::vector<job> jobs;
  for (const job& old : found.spec()) {
    job& tasks = jobs.emplace_back(new_name(old.name()));
    for (const task each : old) {
      const task_id seat = seat_of(task_id{old.name(), each.index});
      auto added = add_copies(tasks, seat.index, each.address, copies);
      if (!added) return added.error();
    }
  }
  auto spec = cluster_spec::make(std::move(jobs));
  if (!spec) return spec.error();

  std::vector<task_id> candidates;
  for (const task_id& old : found.self_candidates()) {
    for (task_id& seat : seats_of(old)) candidates.push_back(std::move(seat));
  }
  std::vector<member> members;
  for (const member& old : found.members()) {
    for (task_id& seat : seats_of(old.task)) members.emplace_back(old).task = std::move(seat);
  }
  std::vector<job_size> sizes = found.expected_sizes();
  for (job_size& each : sizes) {
    each.job = new_name(each.job);
    each.size *= static_cast<std::size_t>(copies);
  }
  if (auto part = found.slice()) {
    part->first_rank *= copies;
    part->world_size *= copies;
    found.set_slice(std::move(*part));
  }
  found.set_spec(std::move(*spec));
  found.set_self_candidates(std::move(candidates));
  found.set_members(std::move(members));
  found.set_expected_sizes(std::move(sizes));
  return found;
}

}  // namespace roster::detail
