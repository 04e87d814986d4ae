#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <roster/meeting/detail/alarm.hpp>
#include <roster/meeting/detail/roll_call.hpp>

namespace roster::detail::protocol {

inline constexpr const char* started_without_you = "the job has started without this member";

/// Judges whether those who have come to a leader may start.
class gathering {
 public:
  gathering(const rules& own, incarnation self, const call_sheet& sheet, alarm& wake)
      : rules_{own}, self_{self}, sheet_{sheet}, alarm_{wake} {}

  /// The last round may have been running until `now`.
  void round_was_running(time_point now) { run_on_until_ = after(now, rules_.longest_run_on()); }

  /// Nobody is chosen before then, and the source is read again meanwhile.
  void doubt_agenda_until(time_point end) { doubted_until_ = end; }

  /// This process has answered a call, but will not be the task that is listed there.
  void own_claim_is_elsewhere() { claims_elsewhere_ = true; }

  /// Whether every member of the last round has been seen to stop, or must have by now.
  bool last_round_has_ended(time_point now) {
    return sheet_.count_maybe_running() == 0 || alarm_.has_come(run_on_until_, now);
  }

  /// Those who may start, if enough have come and have stayed, and no other job stands in the way.
  std::optional<selection> choose(const agenda& listed, time_point now) {
    selection chosen = select(find_holders(sheet_, listed, rules_), listed, self_, rules_);
    const bool is_whole_again = has_veterans() && chosen.members >= sheet_.count_former();
    const bool settled = is_whole_again || has_settled(chosen, now);
    shut_out_ = sheet_.any_line([](const line& each) { return each.why == absence::running; });
    const bool has_elder = sheet_.any_line([](const line& each) {
      return each.why == absence::in_later_round && !each.at->places.empty();
    });
    const bool is_doubted = !alarm_.has_come(doubted_until_, now);
    const bool is_blocked = !chosen.enough() || shut_out_ || has_elder || is_doubted;
    lacks_members_ = (is_blocked || !chosen.full) && !waits_only_for_stops();

    // One that has not answered yet may be about to say that the job is running.
    const auto is_untried = [](const line& each) { return each.why == absence::untried; };
    if (is_blocked || !settled || sheet_.any_line(is_untried)) return std::nullopt;
    return chosen;
  }

  /// The size to which a running job could grow, if it should.
  std::optional<std::size_t> larger_size(const agenda& listed, time_point now) {
    lacks_members_ = false;
    if (!sheet_.any_line([](const line& each) { return each.joined && !each.seated; })) {
      return std::nullopt;
    }
    const auto chosen = select(find_holders(sheet_, listed, rules_, true), listed, self_, rules_);
    const bool grows = chosen.enough() && chosen.members > sheet_.count_former();
    // A host waits and there is room, so the listing may be out of date.
    lacks_members_ = !grows && !chosen.full;
    return grows && has_settled(chosen, now) ? std::optional{chosen.members} : std::nullopt;
  }

  /// Whether any of those who have come has been in a round.
  bool has_veterans() const {
    return sheet_.any_line([](const line& each) { return each.joined && each.joined->has_run; });
  }

  bool lacks_members() const { return lacks_members_; }
  bool is_shut_out() const { return shut_out_; }

  /// `last_obstacle` is given if nothing else explains the wait.
  standing describe(const agenda& listed, bool confirmed, const std::string& last_obstacle,
                    time_point now) const {
    const holders come = find_holders(sheet_, listed, rules_);
    const selection chosen = select(come, listed, self_, rules_);
    standing told = count_standing(chosen, listed);
    if (!confirmed) told.summary = why_not_called(listed);
    told.summary += describe_absent(sheet_, come, listed, rules_);
    const bool may_still_run = now < run_on_until_ && sheet_.count_maybe_running() != 0;
    told.pausing = may_still_run && !shut_out_ && (chosen.enough() || waits_only_for_stops());
    if (shut_out_) {
      told.summary +=
          cat("; ", started_without_you, "; if that is a different job, give each job its own ",
              option_name{"meet_options::run_id"});
    } else if (chosen.enough() && now < doubted_until_) {
      told.summary += "; the list has only just become shorter";
    } else if (chosen.enough() && !chosen.full && now < settled_at_) {
      told.summary += "; waiting for the list of members to stay the same for the settling time";
    } else if (chosen.enough() && !last_obstacle.empty()) {
      told.summary += "; " + last_obstacle;
    } else if (chosen.enough() && may_still_run) {
      told.summary += "; a host of the last round may still be running";
    }
    return told;
  }

 private:
  std::string why_not_called(const agenda& listed) const {
    if (claims_elsewhere_) {
      return cat("this member's task is listed at another address; the task comes from ",
                 option_name{"meet_options::task"},
                 ", the source, a launcher's rank or LOCAL_RANK");
    }
    const bool is_displaced = sheet_.any_line([](const line& each) {
      return each.at->likely_own && (each.why == absence::probed || each.why == absence::running ||
                                     each.why == absence::concluded);
    });
    if (is_displaced) return "another process of this job has this host's place";
    const std::string usual = cat("no address of ", listed.facts.origin, " leads to it");
    return "this member is not listed: " + (listed.exclusion.empty() ? usual : listed.exclusion);
  }

  bool has_settled(const selection& chosen, time_point now) {
    if (chosen.digest != std::exchange(digest_, chosen.digest)) {
      settled_at_ = after(now, rules_.settle);
    }
    return chosen.full || alarm_.has_come(settled_at_, now);
  }

  // Survivors need the source only to find a replacement.
  bool waits_only_for_stops() const {
    return sheet_.count_maybe_running() != 0 && !sheet_.any_line([](const line& each) {
      return each.at->former != 0 && each.failures > 0;
    });
  }

  const rules& rules_;
  const incarnation self_;
  const call_sheet& sheet_;
  alarm& alarm_;
  std::uint64_t digest_ = 0;
  time_point settled_at_{};
  time_point run_on_until_{};
  time_point doubted_until_{};
  bool claims_elsewhere_ = false;
  bool shut_out_ = false;
  bool lacks_members_ = false;
};

}  // namespace roster::detail::protocol
