#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <roster/detail/renumber.hpp>
#include <roster/resolution.hpp>

namespace roster {

/// A member and its place in one snapshot.
struct member_seat {
  task_id task;         ///< Its job and index.
  std::string address;  ///< Its address.
  std::string name;     ///< Its name, if the source has one.
};

/// What happened to one member between two snapshots: it joined, left, or moved to another index or
/// address.
struct member_change {
  std::optional<member_seat> before;  ///< Empty if it joined.
  std::optional<member_seat> after;   ///< Empty if it left.
};

/// One line, such as `joined worker:2 10.0.0.7:8470 (elm-7)`.
inline std::string to_string(const member_change& event) {
  if (!event.before && !event.after) return {};
  const auto place = [](const member_seat& at) {
    return detail::cat(to_string(at.task), " ", at.address);
  };
  const member_seat& latest = event.after ? *event.after : *event.before;
  const std::string verb = !event.before  ? "joined "
                           : !event.after ? "left "
                                          : detail::cat("moved ", place(*event.before), " -> ");
  return verb + place(latest) + (latest.name.empty() ? "" : " (" + latest.name + ")");
}

namespace detail {

inline std::vector<member_seat> seats_of(const resolution& found) {
  std::vector<member_seat> seats;
  for (const job& tasks : found.spec()) {
    for (const task each : tasks) {
      const task_id id{tasks.name(), each.index};
      const member* known = found.find_member(id);
      seats.push_back({id, std::string{each.address}, known != nullptr ? known->name : ""});
    }
  }
  return seats;
}

/// Pairs each seat of `after` with the same member's seat in `before`; those who left come first.
/// Within a job, a member is known by its name or, where a side has none, by its address.
inline std::vector<member_change> pair_seats(const resolution& before, const resolution& after) {
  std::vector<std::optional<member_seat>> old;
  for (member_seat& each : seats_of(before)) old.emplace_back(std::move(each));
  std::vector<member_change> pairs;
  for (member_seat& each : seats_of(after)) pairs.push_back({std::nullopt, std::move(each)});

  for (std::string member_seat::*key : {&member_seat::address, &member_seat::name}) {
    std::multimap<std::pair<std::string, std::string>, std::size_t> unpaired;
    for (std::size_t i = 0; i < old.size(); ++i) {
      if (old[i] && !(*old[i].*key).empty()) unpaired.insert({{old[i]->task.job, *old[i].*key}, i});
    }
    for (member_change& each : pairs) {
      const std::pair wanted{each.after->task.job, *each.after.*key};
      const auto match = unpaired.lower_bound(wanted);
      if (each.before || match == unpaired.end() || match->first != wanted) continue;
      const std::string& old_name = old[match->second]->name;
      if (!old_name.empty() && !each.after->name.empty() && old_name != each.after->name) continue;
      each.before = std::exchange(old[match->second], std::nullopt);
      unpaired.erase(match);
    }
  }
  std::vector<member_change> all;
  for (auto& gone : old) {
    if (gone) all.push_back({std::move(gone), std::nullopt});
  }
  all.insert(all.end(), pairs.begin(), pairs.end());
  return all;
}

inline bool is_past_a_full_job(const task_id& seat, const cluster_spec& spec,
                               const std::vector<job_size>& full_sizes) {
  return std::any_of(full_sizes.begin(), full_sizes.end(), [&](const job_size& full) {
    const job& listed = *spec.find(seat.job);
    return full.job == seat.job && listed.size() == full.size && listed.dense() &&
           static_cast<std::size_t>(seat.index) >= full.size;
  });
}

/// Maps each task of `fresh` to the task that it will become.
inline std::map<task_id, task_id> reseat(const resolution& before, const resolution& fresh,
                                         const std::vector<job_size>& full_sizes) {
  const std::vector<member_change> pairs = pair_seats(before, fresh);
  std::map<task_id, task_id> seats;
  std::set<task_id> taken;
  const auto offer = [&](const task_id& listed, const task_id& seat) {
    if (seats.count(listed) != 0 || is_past_a_full_job(seat, fresh.spec(), full_sizes)) return;
    if (taken.insert(seat).second) seats.emplace(listed, seat);
  };
  for (const member_change& each : pairs) {
    if (each.before && each.after) offer(each.after->task, each.before->task);
  }
  // A source that leaves gaps has indices of its own, as a StatefulSet has.
  for (const member_change& each : pairs) {
    if (each.after && !fresh.spec().find(each.after->task.job)->dense()) {
      offer(each.after->task, each.after->task);
    }
  }
  std::map<std::string, std::int32_t> next;
  for (const member_change& each : pairs) {
    while (each.after && seats.count(each.after->task) == 0) {
      offer(each.after->task, {each.after->task.job, next[each.after->task.job]++});
    }
  }
  return seats;
}

}  // namespace detail

/// Who left, joined or moved between two snapshots.
inline std::vector<member_change> changes_between(const resolution& before,
                                                  const resolution& after) {
  std::vector<member_change> changes;
  for (member_change& each : detail::pair_seats(before, after)) {
    const bool stayed = each.before && each.after && each.before->task == each.after->task &&
                        each.before->address == each.after->address;
    if (!stayed) changes.push_back(std::move(each));
  }
  return changes;
}

/// `fresh`, with survivors at the indices that they have in `before` and newcomers at vacant ones.
/// A member that left without a replacement leaves a gap. A replacement that came early sits past
/// the end, so a job that is at its size in `full_sizes` has such members moved into its gaps.
inline result<resolution> keep_ranks(const resolution& before, resolution fresh,
                                     const std::vector<job_size>& full_sizes = {}) {
  const std::map<task_id, task_id> new_ids = detail::reseat(before, fresh, full_sizes);
  return detail::renumber(std::move(fresh), [&new_ids](const task_id& id) {
    const auto found = new_ids.find(id);
    return found != new_ids.end() ? found->second : id;
  });
}

}  // namespace roster
