#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <roster/meeting/detail/state/proposal_checks.hpp>
#include <roster/meeting/detail/state/round_history.hpp>

// Chooses which of the members that have come go into the list.
namespace roster::detail::protocol {

/// Which follower has come for which entry of the listing.
struct turnout {
  std::vector<const peer*> holders;               // Null where nobody has.
  std::map<std::string, std::uint64_t> commands;  // What each job runs, where that is known.
  std::vector<link_id> other_commands{};          // Followers that fit no job of their host.
};

/// The entry that a task has asked for or, if that is still free, the one that it had in `last`.
inline std::optional<offer> wanted_by(const peer& member, const known_round* last,
                                      const turnout& come) {
  if (member.member.wanted) return member.member.wanted;
  if (last == nullptr || !member.is_member_of(last->id())) return std::nullopt;
  const std::uint32_t position = member.part_in(last->id())->own.front();
  const std::uint16_t port = port_of(last->list->entries->items[position].address);
  for (const offer& each : member.at->offers) {
    if (each.port == port && come.holders[each.position] == nullptr) return each;
  }
  return std::nullopt;
}

/// Gives a follower a free entry of its host or, where members are hosts, all of them.
inline void hand_out(const peer& member, const known_round* last, const config& own,
                     turnout& come) {
  const host& at = *member.at;
  if (at.entries.empty()) return;
  const std::optional<offer> wanted = wanted_by(member, last, come);
  const std::uint64_t command = member.member.command;
  const auto fits = [&](const offer& o) { return is_same_command(come.commands[o.job], command); };
  const auto may_have = [&](const offer& o) {
    return (!wanted || (wanted->job == o.job && wanted->port == o.port)) && fits(o);
  };
  const auto& offers = at.offers;
  const bool has_right_command = own.by_host ? std::all_of(offers.begin(), offers.end(), fits)
                                 : wanted    ? fits(*wanted)
                                             : std::any_of(offers.begin(), offers.end(), fits);
  if (!has_right_command) return come.other_commands.push_back(member.link);
  for (const offer& each : offers) {
    if (come.holders[each.position] != nullptr || (!own.by_host && !may_have(each))) continue;
    come.holders[each.position] = &member;
    if (command != 0) come.commands[each.job] = command;
    if (!own.by_host) return;
  }
}

/// The first to be given an entry sets its job's command. So those who have been in a round go
/// first, and then the leader.
inline turnout find_turnout(const peer_table& table, const listing_view& listed, incarnation leader,
                            const known_round* last, const config& own) {
  turnout come{std::vector<const peer*>(listed.size()), {}};
  if (listed.facts.jobs.size() == 1) come.commands[listed.facts.jobs.front()] = own.command;
  const auto turn_of = [leader, last](const peer& each) {
    if (last != nullptr && each.is_member_of(last->id())) return 0;
    if (each.member.started) return each.member.wanted ? 1 : 2;
    return (each.member.wanted ? 3 : 5) + (each.member.who == leader ? 0 : 1);
  };
  std::vector<const peer*> turns[7];
  for (const auto& [key, at] : table.hosts()) {
    for (const peer& each : at.peers) {
      if (each.is_attached() && !each.is_leaving) turns[turn_of(each)].push_back(&each);
    }
  }
  for (const auto& turn : turns) {
    for (const peer* each : turn) hand_out(*each, last, own, come);
  }
  return come;
}

/// Those who would start.
struct selection {
  std::vector<const peer*> holders;  // For each entry of the listing, or null.
  std::vector<std::size_t> counts;   // For each bound.
  std::size_t members = 0;
  std::size_t voters = 0;    // With the spares.
  std::uint64_t digest = 0;  // Changes when the members do.
  bool has_leader = false;   // Among the voters.
  bool meets_bounds = true;
  bool has_majority = true;
  bool full = true;
  bool awaits_check = false;  // Of a member.

  bool enough() const { return has_leader && meets_bounds && has_majority && members != 0; }
};

enum class counting { the_ready, the_busy_too };

/// Takes members until a bound is at its maximum: those of the last round that started, the leader,
/// then the rest in the order of the listing. A newcomer whose machine is about to end is last.
/// A host that is blamed is taken only to reach a minimum, and one that has failed its check never.
class selector {
 public:
  selector(const turnout& come, const listing_view& listed, const config& own, counting whom)
      : come_{come}, listed_{listed}, config_{own}, whom_{whom} {}

  selection select(incarnation leader, const known_round* last) {
    const std::vector<bound>& bounds = listed_.facts.bounds;
    chosen_ = {std::vector<const peer*>(listed_.size()), std::vector<std::size_t>(bounds.size())};
    const auto turn_of = [&](const peer& each) {
      if (each.blamed_for) return 4;
      if (last != nullptr && each.is_member_of(last->id())) return 0;
      if (each.has_notice()) return 3;
      return each.member.who == leader ? 1 : 2;
    };
    for (int turn = 0; turn < 5; ++turn) {
      for (std::size_t i = 0; i < listed_.size(); ++i) {
        if (!begins_member(i) || turn_of(*come_.holders[i]) != turn) continue;
        ++chosen_.voters;
        chosen_.has_leader = chosen_.has_leader || come_.holders[i]->member.who == leader;
        if (chosen_.holders[i] == nullptr && come_.holders[i]->has_passed_check()) consider(i);
      }
    }
    for (std::size_t b = 0; b < bounds.size(); ++b) {
      chosen_.meets_bounds = chosen_.meets_bounds && chosen_.counts[b] >= bounds[b].min;
      chosen_.full = chosen_.full && chosen_.counts[b] == bounds[b].max;
    }
    chosen_.has_majority = !config_.majority || 2 * chosen_.voters > listed_.facts.members;
    return chosen_;
  }

 private:
  bool counts(std::size_t i) const {
    const peer* member = come_.holders[i];
    return member != nullptr && (member->readiness || whom_ == counting::the_busy_too);
  }

  bool begins_member(std::size_t i) const {
    return counts(i) && (!config_.by_host || come_.holders[i]->at->entries.front() == i);
  }

  // Takes the entry together with those that go with it, or none of them.
  void consider(std::size_t position) {
    const bool takes_host =
        config_.by_host || config_.whole_hosts || listed_.facts.tasks_per_node > 1;
    group_.assign(1, position);
    if (takes_host) group_ = come_.holders[position]->at->entries;
    if (!std::all_of(group_.begin(), group_.end(), [this](std::size_t i) { return counts(i); }))
      return;

    const std::vector<bound>& bounds = listed_.facts.bounds;
    const peer& member = *come_.holders[position];
    bool is_needed = chosen_.members == 0;
    for (std::size_t b = 0; b < bounds.size(); ++b) {
      const std::size_t added = members_in(bounds[b]);
      if (chosen_.counts[b] + added > bounds[b].max) return;
      is_needed = is_needed || (added != 0 && chosen_.counts[b] < bounds[b].min);
    }
    if (member.blamed_for && !is_needed) return;
    chosen_.awaits_check = chosen_.awaits_check || member.check.state != check_state::done;
    for (std::size_t b = 0; b < bounds.size(); ++b) chosen_.counts[b] += members_in(bounds[b]);
    chosen_.members += members_in({});
    for (const std::size_t i : group_) {
      chosen_.holders[i] = come_.holders[i];
      chosen_.digest += come_.holders[i]->member.who;
    }
  }

  std::size_t members_in(const bound& limit) const {
    const auto is_its = [&](std::size_t i) {
      return limit.job.empty() || listed_.at(i).job == limit.job;
    };
    const auto count =
        static_cast<std::size_t>(std::count_if(group_.begin(), group_.end(), is_its));
    return config_.by_host ? std::min<std::size_t>(count, 1) : count;
  }

  const turnout& come_;
  const listing_view& listed_;
  const config& config_;
  const counting whom_;
  selection chosen_;
  std::vector<std::size_t> group_;
};

}  // namespace roster::detail::protocol
