#pragma once

#include <set>
#include <utility>

#include <roster/meeting/detail/state/lease_hold.hpp>
#include <roster/meeting/detail/state/next_wakeup.hpp>
#include <roster/meeting/detail/state/round_history.hpp>

namespace roster::detail::protocol {

/// A leader's last task: to see that everybody, and the lease, has the job's result.
class conclusion {
 public:
  /// For witnesses that cannot be told, the leader's own process stays for `patience`.
  conclusion(const config& own, job_result ended, const known_round& last, duration patience,
             time_point now)
      : config_{own}, result_{std::move(ended)}, last_{last}, stays_until_{after(now, patience)} {}

  /// A process of the next job must not take the end of this one for its own.
  bool concerns(const peer& each) const {
    const invite_ok& member = each.member;
    return (member.started && result_.covers(member.started->id)) ||
           (member.accepted && result_.covers(member.accepted->id));
  }

  const job_result& result() const { return result_; }

  /// The job has failed for another cause than it first seemed.
  void set_cause(payload cause) {
    if (result_.failure) result_.failure = std::move(cause);
  }

  void note_told(peer& each) {
    each.has_result = true;
    (each.is_member_of(last_.id()) ? told_members_ : told_spares_).insert(each.member.who);
  }

  /// Nobody goes until all who follow have the result, and the verdict on a failure. Returns
  /// whether the leader may go too.
  bool dismiss_all(peer_table& table, link_id own_link, bool awaits_verdict, lease_hold& lease,
                   next_wakeup& wake, time_point now) {
    if (config_.leased && !settle_lease(table, lease, wake, now)) return false;
    if (awaits_verdict ||
        table.any([](const peer& each) { return each.is_attached() && !each.has_result; }))
      return false;
    told_members_.insert(last_.gone.begin(), last_.gone.end());
    told_spares_.insert(last_.gone_spares.begin(), last_.gone_spares.end());
    // Spares that are not told would wait for the job, or even start it again.
    const bool all_know = told_members_.size() >= last_.list->members &&
                          told_members_.size() + told_spares_.size() >= last_.witnesses;
    const bool may_go = all_know || now >= stays_until_;
    wake.by(stays_until_, now);
    const auto may_leave = [&](const peer& each) {
      return (may_go || each.link != own_link) && dismissed_.insert(each.member.who).second;
    };
    table.send_to(may_leave, dismiss{config_.leased && !result_.failure && !lease.has_recorded()});
    return may_go;
  }

 private:
  // After a failure the lease keeps the next job out until the work has stopped.
  bool settle_lease(const peer_table& table, lease_hold& lease, next_wakeup& wake, time_point now) {
    if (!result_.failure) {
      lease.record_success(last_.list->job, now);
      wake.by(stays_until_, now);
      return lease.has_recorded() || now >= stays_until_;
    }
    if (table.has_work()) {
      lease.renew(now);
      return false;
    }
    if (!std::exchange(has_released_, true)) lease.release();
    return true;
  }

  const config& config_;
  job_result result_;
  const known_round& last_;
  time_point stays_until_;
  std::set<incarnation> told_members_;
  std::set<incarnation> told_spares_;
  std::set<incarnation> dismissed_;
  bool has_released_ = false;
};

}  // namespace roster::detail::protocol
