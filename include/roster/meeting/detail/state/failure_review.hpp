#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include <roster/meeting/detail/state/peer_table.hpp>
#include <roster/printable.hpp>

namespace roster::detail::protocol {

/// Follows a failure from its first report to the verdict. The first to fail may only be a victim,
/// so the cause is judged when all work has stopped.
class failure_review {
 public:
  failure_review(const config& own, peer_table& table, outbox& out)
      : config_{own}, table_{table}, out_{out} {}

  /// The members that the round needed must owe a `stop_ok`.
  void begin(failed_round round) {
    open_ = std::move(round);
    all_have_answered_ = false;
    heard_.clear();
  }

  bool is_open() const { return open_.has_value(); }

  /// It is kept here, since the member may leave before the others have stopped.
  void note_stopped(const peer& each, payload endings) {
    if (open_ && each.is_member_of(open_->list->id) && heard_.insert(each.member.who).second)
      open_->endings.push_back({each.member.who, std::move(endings)});
  }

  /// The loss of one host makes the work of the others fail too.
  void note_loss(const peer& each) {
    if (!open_ || !each.owes_stop_ok || all_have_answered_) return;
    open_->counts = false;
    if (!config_.judge_failure) open_.reset();
  }

  /// Gives the first failure if it ends the job, once every member has shown that it was alive
  /// after it.
  std::optional<payload> take_last_failure() {
    const auto owes = [](const peer& each) { return each.owes_stop_ok; };
    if (!open_ || all_have_answered_ || table_.any(owes)) return std::nullopt;
    all_have_answered_ = true;
    const payload& first = open_->first.said;
    const bool is_last = open_->counts && config_.is_last_failure &&
                         config_.is_last_failure(open_->list->notes, first);
    return is_last ? std::optional{first} : std::nullopt;
  }

  /// Sends the verdict when it is due. Gives the decision, with a cause, if the failure counts.
  std::optional<failure_decision> judge(time_point now) {
    if (!open_ || !all_have_answered_) return std::nullopt;
    if (!config_.judge_failure) open_.reset();
    if (!open_ || table_.has_work()) return std::nullopt;
    failed_round round = *std::exchange(open_, std::nullopt);
    failure_decision decided = config_.judge_failure(round);
    table_.send_to([](const peer&) { return true; }, verdict{decided.cause, true});
    if (!round.counts) return std::nullopt;
    if (decided.cause.bytes.empty()) decided.cause = std::move(round.first.said);
    table_.for_each([&](peer& each) { tell_of_blame(each, decided, now); });
    return decided;
  }

 private:
  void tell_of_blame(peer& each, const failure_decision& decided, time_point now) {
    if (!each.is_attached()) return;
    const bool is_blamed = each.member.who == decided.blamed;
    if (!is_blamed && each.member.who != decided.cleared) return;
    blame told;
    if (is_blamed) {
      told = {aside_reason{printable(decided.blamed_for), stamp_of(now)},
              std::max(decided.blame_lasts, duration{})};
    }
    each.take(told, now);
    out_.send(each.link, std::move(told));
  }

  const config& config_;
  peer_table& table_;
  outbox& out_;
  std::optional<failed_round> open_;
  std::set<incarnation> heard_;  // Those whose endings it has.
  bool all_have_answered_ = false;
};

}  // namespace roster::detail::protocol
