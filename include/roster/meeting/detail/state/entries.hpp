#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/address.hpp>
#include <roster/detail/hash.hpp>
#include <roster/detail/text.hpp>
#include <roster/meeting/detail/wire/proposal.hpp>
#include <roster/meeting/detail/wire/status.hpp>
#include <roster/os/machine.hpp>

// Lists of entries, and how one is sent as a patch on another.
namespace roster::detail::protocol {

/// Of an address that has been checked.
inline std::uint16_t port_of(std::string_view address_text) {
  const auto digits = address_text.substr(address_text.rfind(':') + 1);
  return static_cast<std::uint16_t>(parse_unsigned(digits, 65535).value_or(0));
}

/// Whether both are the same line of a listing, whatever number of tasks their members ask for.
inline bool is_same_line(const entry& a, const entry& b) {
  return a.address == b.address && a.job == b.job && a.more_ports == b.more_ports &&
         a.name == b.name && a.zone == b.zone && a.topology == b.topology;
}

inline shared_entries share_entries(std::vector<entry> items) {
  hash digest;
  for (const entry& each : items) digest.add_text(field_writer::encode(each));
  return std::make_shared<const entry_list>(entry_list{std::move(items), digest.value() | 1U});
}

/// The name of an entry's first task in the agreed list, such as `worker:1 (fir)`.
inline member_name name_at(const proposal& list, std::size_t position) {
  const std::vector<entry>& items = list.entries->items;
  std::size_t index = 0;
  for (std::size_t i = 0; i < position; ++i) {
    if (items[i].job == items[position].job) index += items[i].task_count();
  }
  const entry& line = items[position];
  const std::string host = canonical_host(line.address);
  return {line.job, static_cast<std::int32_t>(index), to_lower(line.name) != host ? line.name : "",
          host};
}

/// `list` for a reader that holds `base`, which may be null.
inline shared_patch make_patch(const proposal& list, const shared_entries& base) {
  list_patch patch{list, list.entries->digest, base ? base->digest : 0};
  patch.head.entries = nullptr;
  if (!base) patch.added = list.entries;
  if (!base || base->digest == patch.digest) return std::make_shared<list_patch>(std::move(patch));

  std::map<std::pair<std::string_view, std::string_view>, std::size_t> in_base;
  for (std::size_t i = 0; i < base->items.size(); ++i) {
    in_base[{base->items[i].job, base->items[i].address}] = i;
  }
  entry_list added;
  for (const entry& each : list.entries->items) {
    const auto found = in_base.find({each.job, each.address});
    const bool is_held = found != in_base.end() && is_same_line(base->items[found->second], each);
    const std::size_t from = is_held ? found->second : base->items.size() + added.items.size();
    if (!is_held) added.items.push_back(each);
    entry_range* last = patch.ranges.empty() ? nullptr : &patch.ranges.back();
    if (last != nullptr && last->first + last->count == from && last->tasks == each.tasks) {
      ++last->count;
    } else {
      patch.ranges.push_back({static_cast<std::uint32_t>(from), 1, each.tasks});
    }
  }
  if (!added.items.empty()) patch.added = std::make_shared<const entry_list>(std::move(added));
  return std::make_shared<list_patch>(std::move(patch));
}

inline shared_entries copy_ranges(const list_patch& patch, const shared_entries& base) {
  const std::size_t in_base = base ? base->items.size() : 0;
  const std::size_t in_all = in_base + (patch.added ? patch.added->items.size() : 0);
  entry_list made{{}, patch.digest};
  for (const entry_range& range : patch.ranges) {
    const std::uint64_t end = std::uint64_t{range.first} + range.count;
    if (end > in_all || made.items.size() + range.count > in_all) return nullptr;
    for (std::size_t i = range.first; i < end; ++i) {
      made.items.push_back(i < in_base ? base->items[i] : patch.added->items[i - in_base]);
      made.items.back().tasks = range.tasks;
    }
  }
  return std::make_shared<const entry_list>(std::move(made));
}

inline bool has_only_addresses(const entry_list& list) {
  const auto is_sound = [](const entry& each) { return parse_address(each.address).has_value(); };
  return std::all_of(list.items.begin(), list.items.end(), is_sound);
}

/// Whether the entries come job by job, as the facts name the jobs.
inline bool is_in_order_of_jobs(const proposal& list) {
  const std::vector<std::string>& jobs = list.facts.jobs;
  const std::vector<entry>& items = list.entries->items;
  auto next = items.begin();
  for (const std::string& name : jobs) {
    while (next != items.end() && next->job == name) ++next;
  }
  return next == items.end() &&
         std::set<std::string_view>{jobs.begin(), jobs.end()}.size() == jobs.size();
}

/// Null if the patch is missing or malformed, or builds on none of `held`.
inline shared_proposal apply_patch(const shared_patch& patch,
                                   const std::vector<shared_entries>& held = {}) {
  if (!patch || (patch->added && !has_only_addresses(*patch->added))) return nullptr;
  const auto is_base = [&patch](const shared_entries& each) { return each->digest == patch->base; };
  const auto found = std::find_if(held.begin(), held.end(), is_base);
  const shared_entries base = found != held.end() ? *found : nullptr;
  if (!base && patch->base != 0) return nullptr;
  proposal list = patch->head;
  list.entries = !patch->ranges.empty() ? copy_ranges(*patch, base) : base ? base : patch->added;
  if (!list.entries || list.leader_position.value_or(0) >= list.entries->items.size() ||
      !is_in_order_of_jobs(list)) {
    return nullptr;
  }
  return std::make_shared<const proposal>(std::move(list));
}

inline bool are_within(const positions& own, const proposal& list) {
  const auto is_within = [&list](std::size_t i) { return i < list.entries->items.size(); };
  return std::all_of(own.begin(), own.end(), is_within);
}

}  // namespace roster::detail::protocol
