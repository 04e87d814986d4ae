#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/meeting/detail/round_errors.hpp>
#include <roster/meeting/detail/state/timing.hpp>
#include <roster/ops/wait_options.hpp>

namespace roster::detail::protocol {

inline wait_progress progress_of(const status& told, member_kind kind) {
  wait_progress now{0, 0, describe(told, kind)};
  for (const tally& each : told.tallies) {
    now.ready += each.ready;
    now.wanted += each.wanted.max;
  }
  return now;
}

/// What a member that waits can tell its user. A leader speaks only when there is news, but a user
/// wants to be told again and again.
class progress_report {
 public:
  /// Others time out at about the same time as this member, and would then look as if they had
  /// never come. So the moment at which the most were there is kept too.
  void update(const wait_progress& told, time_point now, std::vector<error_member> missing = {}) {
    latest_ = told;
    latest_missing_ = std::move(missing);
    due_ = {};
    if (told.wanted != 0 && told.ready < fullest_.ready) {
      fullest_until_ = std::min(fullest_until_, now);
    } else {
      fullest_ = told;
      fullest_missing_ = latest_missing_;
      fullest_until_ = never;
    }
  }

  /// The latest news, if it is fresh or has not been given for a while.
  std::optional<wait_progress> take(time_point now) {
    if (now < due_) return std::nullopt;
    due_ = after(now, timing::progress_repeat);
    return latest_;
  }

  /// Who was missing, for a timeout. It is empty if nothing has been heard.
  std::string summary(time_point now) const {
    const std::chrono::seconds age = age_of_fullest(now);
    if (age < timing::same_timeout || latest_.summary == fullest_.summary) return fullest_.summary;
    return cat(latest_.summary, "; ", age.count(), " s ago it was: ", fullest_.summary);
  }

  /// Those whom the summary begins with.
  const std::vector<error_member>& members(time_point now) const {
    return age_of_fullest(now) < timing::same_timeout ? fullest_missing_ : latest_missing_;
  }

 private:
  std::chrono::seconds age_of_fullest(time_point now) const {
    return std::chrono::round<std::chrono::seconds>(time_left(fullest_until_, now));
  }

  wait_progress latest_;
  std::vector<error_member> latest_missing_;
  time_point due_ = never;
  wait_progress fullest_;
  std::vector<error_member> fullest_missing_;
  time_point fullest_until_ = never;
};

/// The error of a member that has waited in vain, since `start`.
inline error waited_in_vain(const error& cause, time_point start, const std::string& summary) {
  const auto waited = std::chrono::round<std::chrono::seconds>(clock::now() - start);
  return fail(cause.code(), cause.message(), " after waiting ", waited.count(), " s",
              summary.empty() ? "" : ": ", summary);
}

}  // namespace roster::detail::protocol
