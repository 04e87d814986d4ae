#pragma once

#include <algorithm>

#include <roster/meeting/detail/state/round_driver.hpp>

namespace roster::detail::protocol {

/// What a leader wants of the lease while it has no round: a number for the next one, or time for
/// those who are still stopping.
class lease_seeker {
 public:
  lease_seeker(const config& own, peer_table& table, round_driver& rounds)
      : config_{own}, table_{table}, rounds_{rounds} {}

  /// Returns whether a round could be proposed.
  bool seek(const turnout& come, const start_review& state, time_point now) {
    lease_hold& lease = rounds_.lease;
    if (!lease.succeeded_at().empty()) {
      pass_on_success(now);
      return false;
    }
    if (!rounds_.heartbeats.may_seek_backing(now)) return false;
    lease_request wanted{lease_request::kind::acquire, 0, job_identity(come, config_),
                         rounds_.next_round_number(), find_retired_holder()};
    if (!table_.has_work()) return state.has_members && lease.prepare_round(wanted, now);
    // Only the holder can renew the deadlines of those who are stopping. But a few who are cut off
    // must not keep the rest from starting.
    const known_round* last = rounds_.history.last_started();
    if (last == nullptr) return false;
    wanted.job = last->list->job;
    if (state.expected.enough() || 2 * rounds_.heartbeats.count_backers(*last) >= last->witnesses) {
      lease.keep(wanted, now);
    }
    return false;
  }

 private:
  // It is the result for those who were in the job, and an error for those who come after it.
  void pass_on_success(time_point now) {
    if (const known_round* last = rounds_.history.last_started()) {
      return rounds_.adopt_result({rounds_.history.recent_ids(last)}, now);
    }
    table_.send_to([](const peer&) { return true; }, turn_away{rounds_.lease.succeeded_at()});
  }

  // The last holder of the lease, if it is known to give no more deadlines.
  round_id find_retired_holder() const {
    round_id last;
    for (const known_round& each : rounds_.history.rounds()) {
      if (each.leader_has_gone || !each.may_run()) last = std::max(last, each.id());
    }
    table_.for_each([&last](const peer& each) {
      const invite_ok& member = each.member;
      if (member.lease_round != 0) last = std::max(last, {member.lease_round, member.who});
    });
    const bool is_own =
        last.leader == rounds_.own_ballot.leader || last.number <= rounds_.lease.stored_round();
    const known_round* started = rounds_.history.last_started();
    const bool has_had_a_successor = started != nullptr && last.number < started->id().number;
    return is_own || has_had_a_successor ? round_id{} : last;
  }

  const config& config_;
  peer_table& table_;
  round_driver& rounds_;
};

}  // namespace roster::detail::protocol
