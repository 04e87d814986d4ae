#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include <roster/detail/hash.hpp>
#include <roster/meeting/detail/state/invariant.hpp>
#include <roster/meeting/detail/state/rank_assignment.hpp>

namespace roster::detail::protocol {

/// What a lease knows a job by.
inline std::uint64_t job_identity(const turnout& come, const config& own) {
  hash digest;
  digest.add_number(own.job);
  for (const auto& [job_name, command] : come.commands) {
    if (command == 0) continue;
    digest.add_text(job_name);
    digest.add_number(command);
  }
  return digest.value();
}

/// Visits the followers that could accept a list, and have not been given one.
template <class Visit>
void for_each_unasked(const turnout& come, peer_table& table, Visit visit) {
  for (const peer* holder : come.holders) {
    peer* each = holder != nullptr ? table.find(holder->link) : nullptr;
    if (each != nullptr && each->is_available() && each->voted == vote::not_asked) visit(*each);
  }
}

/// Makes a leader's proposals, and sends each follower the shortest form that it can read.
class proposer {
 public:
  proposer(const config& own, incarnation self, peer_table& table, outbox& out)
      : config_{own}, self_{self}, table_{table}, out_{out} {}

  /// Completes `list`, which has its id and what it carries over, and gives members their entries.
  shared_proposal make(proposal list, const selection& chosen, const listing_view& listed,
                       const known_round* last) {
    invariant(chosen.enough(), "a list has its quorum and its majority");
    std::vector<entry> items;
    std::set<std::uint64_t> command_lines;
    for (const std::size_t i : rank_order(chosen, listed, last)) {
      peer& member = *table_.find(chosen.holders[i]->link);
      invariant(member.is_available(), "a list has only members that are ready");
      invariant(config_.by_host || member.assigned.empty(), "no process has two ranks");
      if (items.empty()) list.free_port = member.readiness->free_port;
      const auto position = static_cast<std::uint32_t>(items.size());
      if (member.member.who == self_ && !list.leader_position) list.leader_position = position;
      member.assigned.push_back(position);
      if (member.member.command_line != 0) command_lines.insert(member.member.command_line);
      items.push_back(listed.at(i));
      items.back().tasks = tasks_at(i, member, listed);
    }
    list.facts = listed.facts;
    list.entries = share_entries(std::move(items));
    list.members = chosen.members;
    list.witnesses = chosen.voters;
    list.contacts = choose_contacts();
    if (last != nullptr && config_.has_rounds_of_tasks())
      list.changes = turnover_since(*last, list);
    if (command_lines.size() <= most_command_lines) {
      list.command_lines.assign(command_lines.begin(), command_lines.end());
    }
    bases_ = {listed.entries};
    if (last != nullptr) bases_.insert(bases_.begin(), last->list->entries);
    forms_.clear();
    return list_ = std::make_shared<const proposal>(std::move(list));
  }

  /// Asks a member or a spare to accept the last list that was made.
  void ask(peer& to) {
    const auto& held = to.readiness->held;
    const auto is_held = [&held](const shared_entries& each) {
      return std::count(held.begin(), held.end(), each->digest) != 0;
    };
    const auto found = std::find_if(bases_.begin(), bases_.end(), is_held);
    const shared_entries base = found != bases_.end() ? *found : nullptr;
    shared_message& form = forms_[base.get()];
    if (!form) form = outbox::share(propose{make_patch(*list_, base)});
    if (!to.assigned.empty()) out_.send(to.link, assignment{to.assigned});
    out_.send(to.link, form);
    to.voted = vote::asked;
  }

 private:
  // The leader, and a few more in case it goes too.
  static constexpr std::size_t most_contacts = 4;
  // Every member is sent them all.
  static constexpr std::size_t most_command_lines = 256;

  // One that has accepted the last round but not started it has nothing of it, and so is new.
  turnover turnover_since(const known_round& last, const proposal& list) {
    std::vector<bool> stays(last.list->entries->items.size());
    std::vector<bool> is_new(list.entries->items.size(), true);
    table_.for_each([&](const peer& each) {
      const auto& before = each.member.started;
      if (each.assigned.empty() || !before || before->id != last.id() || before->own.empty())
        return;
      stays[before->own.front()] = true;
      is_new[each.assigned.front()] = false;
    });
    turnover changes{last.id()};
    for (std::uint32_t i = 0; i < stays.size(); ++i) {
      if (!stays[i] && last.has_rank_at(i)) changes.lost.push_back(i);
    }
    for (std::uint32_t i = 0; i < is_new.size(); ++i) {
      if (is_new[i] && has_rank(list.entries->items[i].job)) changes.added.push_back(i);
    }
    return changes;
  }

  std::vector<contact> choose_contacts() {
    std::vector<contact> contacts;
    for (const bool wants_leader : {true, false}) {
      table_.for_each([&](const peer& each) {
        if (!each.is_available() || (each.member.who == self_) != wants_leader) return;
        if (contacts.size() < most_contacts && !config_.single_round) {
          contacts.push_back(table_.address_of(each));
          if (config_.leaves_will()) contacts.back().who = each.member.who;
        }
      });
    }
    return contacts;
  }

  const config& config_;
  const incarnation self_;
  peer_table& table_;
  outbox& out_;
  shared_proposal list_;
  std::vector<shared_entries> bases_;  // The better one first.
  std::map<const entry_list*, shared_message> forms_;
};

}  // namespace roster::detail::protocol
