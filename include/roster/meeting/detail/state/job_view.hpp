#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <roster/meeting/detail/state/round_driver.hpp>

// How a job of hosts stands, for somebody who asks.
namespace roster::detail::protocol {

/// What users call the host of an entry.
inline std::string host_name_of(const entry& line) {
  return line.name.empty() ? canonical_host(line.address) : line.name;
}

/// What a round's list alone shows. The hosts are in the order of their ranks.
inline job_view view_of_round(const proposal& list) {
  job_view view{job_phase::running, list.id.number, {"", list.free_port}, list.notes};
  std::map<std::string, std::size_t> places;
  std::uint32_t rank = 0;
  for (const entry& each : list.entries->items) {
    const std::size_t place =
        places.try_emplace(dialled_host(each.address), places.size()).first->second;
    if (place == view.hosts.size())
      view.hosts.push_back({host_name_of(each), canonical_host(each.address), host_part::member});
    if (!has_rank(each.job)) {
      view.hosts[place].other_jobs.push_back(each.job);
      continue;
    }
    if (rank == 0) view.coordinator.host = canonical_host(each.address);
    const auto count = static_cast<std::uint16_t>(each.task_count());
    view.hosts[place].ranks.push_back({rank, count});
    rank += count;
  }
  return view;
}

/// Builds a leader's `job_view`.
class job_viewer {
 public:
  job_viewer(const peer_table& table, const round_driver& rounds, const listing_view& listed)
      : table_{table}, rounds_{rounds}, listed_{listed} {}

  /// The hosts of the last round come first, and then the other listed ones.
  job_view view_for(const peer& asker, time_point now) {
    last_ = rounds_.history.last_started();
    job_view view = last_ != nullptr ? view_of_round(*last_->list) : job_view{};
    view.phase = phase_of_job();
    view.notes = rounds_.notes();
    view.troubles.assign(rounds_.troubles().begin(), rounds_.troubles().end());
    if (view.phase == job_phase::running) view.running_for = time_left(rounds_.started_at(), now);
    std::map<std::string, bool> is_shown;
    for (const host_view& each : view.hosts) is_shown[dialled_host(each.address)] = true;
    for (std::size_t i = 0; i < listed_.size(); ++i) {
      if (std::exchange(is_shown[listed_.hosts[i]], true)) continue;
      view.hosts.push_back({host_name_of(listed_.at(i)), canonical_host(listed_.at(i).address)});
    }
    if (rounds_.current() == phase::gathering) {
      const turnout come = rounds_.start.find_turnout(listed_);
      expected_ = rounds_.start.select(come, listed_, counting::the_busy_too).holders;
    }
    for (host_view& each : view.hosts) describe(each, asker, now);
    return view;
  }

 private:
  job_phase phase_of_job() const {
    if (rounds_.current() == phase::running) return job_phase::running;
    if (rounds_.current() == phase::concluding) return job_phase::ending;
    return table_.has_work() ? job_phase::stopping : job_phase::meeting;
  }

  void describe(host_view& shown, const peer& asker, time_point now) const {
    const auto found = table_.hosts().find(dialled_host(shown.address));
    const peer* agent = found != table_.hosts().end() ? found->second.agent() : nullptr;
    if (agent == nullptr) {
      shown.part = host_part::missing;
      if (found == table_.hosts().end()) return;
      shown.why = found->second.why_missing();
      shown.left = found->second.left;
      return;
    }
    const aside_reason* aside = agent->why_aside();
    if (aside != nullptr) shown.fault = aside->text;
    shown.part = is_member(*agent)  ? host_part::member
                 : aside != nullptr ? host_part::set_aside
                                    : host_part::spare;
    shown.is_leader = agent->member.who == rounds_.own_ballot.leader;
    shown.is_asker = agent == &asker;
    shown.has_finished = last_ != nullptr && agent->is_member_of(last_->id()) &&
                         last_->is_done_with(agent->part_in(last_->id())->own);
    const bool is_between_rounds = rounds_.current() == phase::gathering;
    if (agent->check.state == check_state::first ||
        (is_between_rounds && agent->check.state == check_state::due))
      shown.why = refusal_reason::checking;
    if (agent->has_work() && rounds_.current() != phase::running)
      shown.why = refusal_reason::stopping;
    if (agent->is_leaving) shown.why = refusal_reason::leaving;
    if (agent->has_notice())
      shown.warning = end_warning{agent->end_cause, time_left(now, agent->ends_at)};
  }

  // Between rounds, a member is one that still has work, or that the next round would take.
  bool is_member(const peer& agent) const {
    if (rounds_.current() != phase::gathering)
      return !agent.assigned.empty() || (last_ != nullptr && agent.is_member_of(last_->id()));
    const auto is_expected = [this](std::size_t i) { return expected_[i] != nullptr; };
    const auto& entries = agent.at->entries;
    return agent.has_work() || std::any_of(entries.begin(), entries.end(), is_expected);
  }

  const peer_table& table_;
  const round_driver& rounds_;
  const listing_view& listed_;
  const known_round* last_ = nullptr;
  std::vector<const peer*> expected_;
};

}  // namespace roster::detail::protocol
