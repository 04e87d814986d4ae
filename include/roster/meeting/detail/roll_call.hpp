#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include <roster/meeting/detail/seating.hpp>

// Who is missing and why, in words.
namespace roster::detail::protocol {

inline const char* describe(absence why) {
  switch (why) {
    case absence::untried:
    case absence::silent:
      return "silent";
    case absence::mute:
      return "silent, though the port is open";
    case absence::probed:
      return "waiting";
    case absence::closed:
      return "hung up";
    case absence::refused:
      return "refusing connections";
    case absence::unknown_name:
      return "unknown to DNS";
    case absence::taken:
      return "the same process as another member";
    case absence::leaving:
      return "leaving";
    case absence::led_by_another:
      return "with another leader";
    case absence::in_later_round:
      return "about to lead, as it knows of a later round";
    case absence::not_roster:
      return "another program has the port";
    case absence::elsewhere:
      return "a task that is listed at another address";
    case absence::another_list:
      return "another list";
    case absence::other_settings:
      return "other settings for waiting or restarting";
    case absence::another_job:
      return "another job";
    case absence::another_secret:
      return "another secret";
    case absence::another_version:
      return "another version of roster";
    case absence::concluded:
      return "finished already";
    case absence::running:
      return "running already";
  }
  return "";
}

/// Such as `worker:3 (oak)`.
inline std::string describe(const place& listed) {
  return cat(listed.job, ":", listed.index, " (", canonical_host(listed.address), ")");
}

/// Such as `worker:3 (w-b7x1 at 10.0.0.4:27100)`. A host of a job in rounds is given no task, since
/// its ranks need not be those of the listing.
inline std::string describe(const place& listed, const line& door, const rules& own) {
  const address where{door.at->host, static_cast<std::uint16_t>(own.port + door.door)};
  const bool named = !listed.name.empty() && listed.name != where.host;
  const std::string host = cat(named ? listed.name + " at " : "", to_string(where));
  return own.in_rounds ? host : cat(listed.job, ":", listed.index, " (", host, ")");
}

/// The doors of a host that did not supply a member for any place, with the most informative first.
inline std::vector<const line*> empty_doors(const site& host, const holders& come) {
  std::vector<const line*> doors;
  for (const line& each : host.lines) {
    const auto is_its = [&](std::size_t i) { return come[i] == &each; };
    if (std::none_of(host.places.begin(), host.places.end(), is_its)) doors.push_back(&each);
  }
  std::stable_sort(doors.begin(), doors.end(), [](const line* a, const line* b) {
    return a->attached() != b->attached() ? a->attached() : a->why > b->why;
  });
  return doors;
}

inline const char* describe(const line& door) {
  if (!door.attached()) return describe(door.why);
  if (!door.joined) return "waiting for its last round to end";
  return door.joined->leaving ? "leaving" : "a second process for a task that has already joined";
}

/// Such as `; silent: worker:1 (fir:27100); another secret: worker:2 (elm:27100)`.
inline std::string describe_absent(const call_sheet& sheet, const holders& come,
                                   const agenda& listed, const rules& own) {
  std::vector<const line*> door_of(come.size());
  for (const auto& [key, host] : sheet.sites()) {
    const auto doors = empty_doors(host, come);
    std::size_t next = 0;
    for (const std::size_t i : host.places) {
      if (come[i] != nullptr || doors.empty()) continue;
      door_of[i] = doors[own.in_rounds ? 0 : std::min(next++, doors.size() - 1)];
    }
  }
  std::map<std::string, short_list> by_reason;
  for (std::size_t i = 0; i < come.size(); ++i) {
    if (const line* door = door_of[i]) {
      by_reason[describe(*door)].add(describe(listed.places[i], *door, own));
    }
  }
  std::string text;
  for (const auto& [reason, names] : by_reason) text += cat("; ", reason, ": ", names.str());
  return text;
}

/// Such as `; yet to accept the list: worker:1 (fir:27100)`.
inline std::string describe_undecided(const call_sheet& sheet, const agenda& listed,
                                      const rules& own) {
  const holders come = find_holders(sheet, listed, own);
  short_list names;
  for (std::size_t i = 0; i < come.size(); ++i) {
    const line* member = come[i];
    if (member != nullptr && member->seated && !member->answered) {
      names.add(describe(listed.places[i], *member, own));
    }
  }
  return "; yet to accept the list: " + names.str();
}

/// How many places a bound would have if every listed member came.
inline std::size_t count_listed(const bound& limit, const agenda& listed) {
  if (limit.job.empty()) return listed.facts.members;
  const auto is_its = [&limit](const place& each) { return each.job == limit.job; };
  return static_cast<std::size_t>(
      std::count_if(listed.places.begin(), listed.places.end(), is_its));
}

/// How many have come, and how many the source does not even list.
inline standing count_standing(const selection& chosen, const agenda& listed) {
  standing now;
  std::size_t unlisted = 0;
  const std::vector<bound>& bounds = listed.facts.bounds;
  for (std::size_t b = 0; b < bounds.size(); ++b) {
    const bound& limit = bounds[b];
    now.ready += chosen.counts[b];
    now.wanted += limit.max;
    unlisted += limit.min - std::min(limit.min, count_listed(limit, listed));
    now.summary += cat(b == 0 ? "" : ", ", chosen.counts[b], " of ", limit.min);
    if (limit.min != limit.max) now.summary += cat(" to ", limit.max);
    const bool only_job = bounds.size() == 1 && listed.facts.jobs == std::vector{limit.job};
    now.summary += limit.job.empty() || only_job ? " members" : cat(" in job ", limit.job);
  }
  now.summary += bounds.empty() ? "no members are listed" : " have come";
  if (unlisted > 0) now.summary += cat("; not listed: ", unlisted, " more");
  if (!listed.pending.empty()) now.summary += "; not ready: " + listed.pending;
  if (chosen.meets_bounds && !chosen.has_majority) {
    now.summary += cat("; that is not a majority of the ", listed.facts.members, " listed; give ",
                       option_name{"meet_options::allow_minority"}, " to start without a majority");
  }
  return now;
}

}  // namespace roster::detail::protocol
