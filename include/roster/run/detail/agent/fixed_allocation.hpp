#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>

#include <roster/meeting/detail/setup.hpp>
#include <roster/meeting/detail/wording.hpp>
#include <roster/run/run_options.hpp>
#include <roster/scheduler/detail/batch_job.hpp>

namespace roster::detail {

/// A batch scheduler gives a job its hosts once, and starts no agent again. This finds out when the
/// rest would hold the allocation in vain.
class fixed_allocation {
 public:
  fixed_allocation(const run_options& options, const protocol::config& own, const context& ctx)
      : config_{own},
        applies_{!options.wait_for_replacement && is_in_batch_job(ctx)},
        has_own_run_id_{protocol::has_own_run_id(options.meeting, ctx)} {}

  /// Before the first round, an agent that is not there may be yet to start.
  void round_started(const protocol::proposal& list) {
    // A run id lets the hosts of other allocations join, unless the list is the scheduler's own.
    is_fixed_ = applies_ && (!has_own_run_id_ || is_schedulers_list(list.facts));
    has_finished_ = false;
    hopeless_.reset();
  }

  /// Any thread may ask.
  bool is_fixed() const { return is_fixed_; }

  /// Agents that end from now on are no loss.
  void job_stops() {
    is_fixed_ = false;
    hopeless_.reset();
  }

  void workers_succeeded() { has_finished_ = true; }

  void take(const protocol::status& told, time_point now) {
    if (!is_fixed_ || !lacks_hosts_for_good(told)) return hopeless_.reset();
    // If this host has finished, those that refuse it may have too.
    const duration wait =
        has_finished_ ? protocol::timing::wait_for_last_reports(config_) : duration{};
    if (!hopeless_) fails_at_ = after(now, wait);
    hopeless_ = told;
  }

  /// Why the job cannot go on, once that is certain.
  std::optional<error> verdict(time_point now) const {
    if (!hopeless_ || now < fails_at_) return std::nullopt;
    std::string names;
    for (const protocol::absentees& each : hopeless_->absent) {
      if (has_ended(each)) names += cat(names.empty() ? "" : ", ", describe(each.who));
    }
    return fail(errc::unavailable, "the job has too few hosts left, and its scheduler starts no ",
                "others; the agents that have ended: ", names)
        .with_hint("if something else starts the agent again, give ",
                   option_name{"run_options::wait_for_replacement"});
  }

 private:
  static bool is_schedulers_list(const protocol::listing_facts& listed) {
    const auto names = {"the Slurm ", "the PBS ", "the LSF ", "the Grid Engine "};
    return std::any_of(names.begin(), names.end(),
                       [&listed](const char* name) { return starts_with(listed.origin, name); });
  }

  // A host that is silent may only be cut off, and so may come back.
  static bool has_ended(const protocol::absentees& hosts) {
    return hosts.why == protocol::refusal_reason::refused ||
           hosts.why == protocol::refusal_reason::leaving;
  }

  bool lacks_hosts_for_good(const protocol::status& told) const {
    if (told.self != protocol::unlisted_as::listed) return false;
    std::size_t ended = 0;
    std::size_t may_come = 0;
    for (const protocol::absentees& each : told.absent)
      (has_ended(each) ? ended : may_come) += each.who.count;
    const auto is_too_few = [may_come](const protocol::tally& each) {
      return each.ready + may_come < each.wanted.min;
    };
    return ended != 0 && ((config_.majority && 2 * ended >= told.listed) ||
                          std::any_of(told.tallies.begin(), told.tallies.end(), is_too_few));
  }

  const protocol::config& config_;
  const bool applies_;
  const bool has_own_run_id_;
  std::atomic<bool> is_fixed_{false};
  bool has_finished_ = false;
  std::optional<protocol::status> hopeless_;
  time_point fails_at_{};
};

}  // namespace roster::detail
