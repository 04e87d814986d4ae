#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <roster/meeting/detail/agreed_cluster.hpp>
#include <roster/meeting/detail/io/round_client.hpp>
#include <roster/meeting/detail/io/round_watch.hpp>
#include <roster/os/detail/cancellation_descriptors.hpp>

namespace roster::detail::protocol {

/// A round that has started for this member.
struct agreed_round {
  started round;
  resolution cluster;
  std::shared_ptr<round_watch> watch;
};

/// The rounds of a program that does its own work: it waits for each, and watches for its end.
class blocking_client {
 public:
  blocking_client(const config& own, const meet_options& options)
      : on_progress_{options.on_progress}, rounds_{own, options} {}

  round_client& rounds() { return rounds_; }

  /// Ends the last round, and waits for the next. With a `source`, it reads that meanwhile.
  ROSTER_DETAIL_PER_MODE result<agreed_round> await_round(const source_reader* source,
                                                          duration patience, const context& ctx) {
    const auto cancelled = cancellation_descriptors(ctx);
    if (!cancelled) return cancelled.error();
    // A wait that an exception has cut short goes on.
    if (auto ready = is_waiting_ ? result<void>{} : become_ready(patience); !ready)
      return ready.error();
    for (result<void> go; go; go = ctx.may_continue()) {
      if (auto outcome = take_outcome({errc::timeout, "timed out"}, ctx))
        return std::move(*outcome);
      if (const auto due = rounds_.wait.take_progress(clock::now()); due && on_progress_)
        on_progress_(*due);
      rounds_.review_wait();
      if (source != nullptr && rounds_.serve_source(*source, {}, ctx)) continue;
      sleep(*cancelled, std::min(ctx.deadline(), rounds_.wait.next_review(clock::now())));
    }
    return give_up(ctx);
  }

  /// Reports success in the last round, and waits for the job's end or the round's.
  ROSTER_DETAIL_PER_MODE result<void> finish(const context& ctx) {
    if (!last_) return invalid("this member has not been in a round");
    const auto cancelled = cancellation_descriptors(ctx);
    if (!cancelled) return cancelled.error();
    const time_point start = clock::now();
    rounds_.report(*last_, std::nullopt);
    for (;; sleep(*cancelled, ctx.deadline())) {
      while (const auto news = rounds_.take_notice(ctx)) {
        if (has_finished_ && std::holds_alternative<dismissed>(*news)) return {};
      }
      if (auto why = watch_->why_ended(); why && !has_finished_) return *why;
      const result<void> go = ctx.may_continue();
      if (go) continue;
      if (has_finished_) return {};
      return abandon(*last_, *watch_, go.error(), start);
    }
  }

  /// Ends a round for all members, since `cause` has ended a wait in it that began at `start`. The
  /// error names those who were waited for.
  error abandon(const round_id& round, round_watch& watch, const error& cause, time_point start,
                std::optional<open_collective> open = std::nullopt) {
    rounds_.report(round, pack(own_stop{cause.code() == errc::timeout}));
    // The leader's answer also shows that the others know the reason, which they would not if this
    // process ended at once.
    const time_point until = from_now(timing::answer_to_own_stop);
    while (auto news = watch.notices.take(time_left(clock::now(), until))) {
      const auto* over = std::get_if<stop>(&*news);
      if (over == nullptr) continue;
      if (over->collective) open = over->collective;
      break;
    }
    watch.end(ended_here());
    std::vector<error_member> late;
    if (open) add_members(late, member_fault::busy, open->late);
    return naming(waited_in_vain(cause, start, open ? describe(*open) : ""), std::move(late));
  }

  bool has_finished() const { return has_finished_; }

  static error job_has_finished() { return {errc::conflict, "the job has finished"}; }
  static error member_has_left() { return {errc::unavailable, "this member has left", false}; }

  /// Ends the round here before the others can hear of it.
  void end_round(const error& why) {
    if (watch_) watch_->end(why);
  }

  node_thread& close_but_keep_port() {
    end_round(member_has_left());
    rounds_.close();
    return rounds_.running();
  }

 private:
  static error ended_here() {
    return {errc::unavailable, "this member has ended the round", false};
  }

  result<void> become_ready(duration patience) {
    auto pipe = wakeup_pipe::open();
    if (!pipe) return pipe.error();
    if (last_) {
      const auto why = watch_->why_ended();
      last_stop_ = why ? cat("round ", last_->number, " has ended: ", why->message()) : "";
      end_round(ended_here());
      rounds_.report(*last_, pack(own_stop{}));
    }
    watch_ = std::make_shared<round_watch>(std::move(*pipe));
    rounds_.post([this, next = watch_](node&, time_point) { next_watch_ = next; });
    rounds_.become_ready(0, patience);
    is_waiting_ = true;
    // Only now, so that a round never starts with a program that is not asking for one.
    if (!last_) rounds_.start([this](notice& news) { return watch_over(news); });
    return {};
  }

  ROSTER_DETAIL_PER_MODE std::optional<result<agreed_round>> take_outcome(const error& if_given_up,
                                                                          const context& ctx) {
    while (auto news = rounds_.take_notice(ctx)) {
      if (auto* agreed = std::get_if<started>(&*news)) return enter(std::move(*agreed));
      if (const auto* refused = std::get_if<cannot_start>(&*news)) return refused->why;
      if (const auto* over = std::get_if<gave_up>(&*news))
        return rounds_.wait.failure(if_given_up, over, last_stop_);
      if (has_finished_ && std::holds_alternative<dismissed>(*news)) return job_has_finished();
    }
    return std::nullopt;
  }

  result<agreed_round> enter(started round) {
    is_waiting_ = false;
    last_ = round.list->id;
    auto cluster = cluster_of(*round.list, round.own);
    if (!cluster) return cluster.error();
    return agreed_round{std::move(round), std::move(*cluster), watch_};
  }

  // A member that has accepted a list first hears the outcome, since the others may be starting.
  ROSTER_DETAIL_PER_MODE result<agreed_round> give_up(const context& ctx) {
    const error cause = ctx.may_continue().error();
    rounds_.give_up(true);
    for (const time_point until = from_now(timing::last_word); clock::now() < until;) {
      if (has_finished_) return job_has_finished();
      if (auto outcome = take_outcome(cause, ctx)) return std::move(*outcome);
      sleep({}, until);
    }
    return rounds_.wait.failure(cause, nullptr, last_stop_);
  }

  // A meeting can take minutes, and many members that share a machine would keep it busy just by
  // waking to look at the context.
  void sleep(const std::vector<int>& cancelled, time_point until) {
    std::vector<pollfd> polled{{rounds_.wakeup()->reader().get(), POLLIN, 0}};
    for (const int each : cancelled) polled.push_back({each, POLLIN, 0});
    poll_sockets(polled, until);
    rounds_.wakeup()->clear();
  }

  // On the node's thread, so that the program hears of a round's end whatever it is doing.
  bool watch_over(notice& news) {
    if (const auto* renewed = std::get_if<new_deadline>(&news)) {
      deadline_ = renewed->until;
      if (running_ && !running_->renew(deadline_)) rounds_.report_expiry();
      return true;
    }
    if (std::holds_alternative<started>(news)) {
      running_ = std::move(next_watch_);
      running_->renew(deadline_);
    }
    if (std::holds_alternative<job_result>(news)) {
      has_finished_ = true;
      if (running_) std::exchange(running_, nullptr)->end(job_has_finished());
    }
    // How the meeting stood while this member was busy would mislead its next wait.
    if (!running_) return !next_watch_ && std::holds_alternative<status>(news);
    if (const auto* over = std::get_if<stop>(&news)) {
      std::exchange(running_, nullptr)->end(error_of(*over), *over);
      return false;
    }
    const auto* told = std::get_if<status>(&news);
    if (!std::holds_alternative<gathered>(news) && (told == nullptr || !told->collective))
      return false;
    running_->notices.put(std::move(news));
    return true;
  }

  const std::function<void(const wait_progress&)> on_progress_;
  std::shared_ptr<round_watch> watch_;  // Of the round that it is in, or waits for.
  std::optional<round_id> last_;
  std::string last_stop_;
  bool is_waiting_ = false;
  std::atomic<bool> has_finished_{false};

  // The node's thread's own.
  std::shared_ptr<round_watch> next_watch_;
  std::shared_ptr<round_watch> running_;
  time_point deadline_ = never;

  round_client rounds_;  // Last, since its thread uses the others.
};

}  // namespace roster::detail::protocol
