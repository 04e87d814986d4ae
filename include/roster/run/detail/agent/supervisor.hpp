#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <roster/meeting/detail/io/round_client.hpp>
#include <roster/os/detail/cancellation_descriptors.hpp>
#include <roster/run/detail/agent/fixed_allocation.hpp>
#include <roster/run/detail/agent/held_port.hpp>
#include <roster/run/detail/agent/job_reporter.hpp>
#include <roster/run/detail/agent/round_plans.hpp>
#include <roster/run/detail/agent/signal_inbox.hpp>
#include <roster/run/detail/process/worker_group.hpp>

namespace roster::detail {

/// Starts and stops one host's workers as the meeting says, and reports back how they are doing. It
/// waits neither for the source nor for a reader of the output, since a host that is cut off must
/// stop.
class supervisor {
 public:
  /// `ctx` must log through `relay`.
  supervisor(const os::command& wanted, const run_options& options, const protocol::config& own,
             worker_group& workers, output_relay& relay, protocol::round_client& rounds,
             job_record& record, job_reporter& reporter, context ctx)
      : wanted_{wanted},
        options_{options},
        group_{workers},
        relay_{relay},
        rounds_{rounds},
        record_{record},
        reporter_{reporter},
        wakeup_{rounds.wakeup()},
        ctx_{std::move(ctx)},
        allocation_{options, own, ctx_} {}

  /// Before the node's thread starts.
  result<void> become_ready(std::string trouble = {}) {
    auto port = held_port::reserve();
    if (!port) return port.error();
    port_.emplace(std::move(*port));
    say_that_nothing_runs(std::move(trouble));
    return {};
  }

  /// Returns when the job is over for this host, and no worker is left.
  result<job_outcome> run() {
    const auto cancellations = cancellation_descriptors(ctx_);
    if (!cancellations) return cancellations.error();
    while (!is_over()) {
      // Once cancelled, they stay readable.
      std::vector<int> wake_on = interruption_ ? std::vector<int>{} : *cancellations;
      wake_on.insert(wake_on.end(), {wakeup_->reader().get(), signals_.reader()});
      group_.wait(wake_on, next_wakeup());
      wakeup_->clear();
      while (const auto number = signals_.take()) pass_on(*number);
      // First, since a worker that got the same signal may have exited with 0.
      if (auto go = ctx_.may_continue(); !go) take_interruption(go.error());
      while (auto news = rounds_.take_notice(ctx_))
        std::visit([this](auto& each) { this->take(each); }, *news);
      if (!group_.has_reaper())
        leave({errc::io, "the job-keeper process has gone, so this host leaves the job"});
      reporter_.tick();
      if (const auto loss = record_.take_warning()) ctx_.log(log_level::warning, *loss);
      if (stage_ == stage::starting && *on_round_has_returned_) start_workers();
      if (stage_ == stage::running) watch_workers();
      if (stage_ == stage::stopping) watch_stop();
      if (stage_ == stage::meeting && !ending_) watch_meeting();
    }
    if (!*ending_) return *ending_;
    job_outcome outcome = **ending_;
    outcome.killed = group_.killed();
    // What was cut short might have finished in the time that it had left.
    if (outcome.status == 0 && interruption_ && !outcome.killed.empty()) return *interruption_;
    return outcome;
  }

  /// When `run` saw that the context had ended, or that the host was to leave; if it did.
  time_point interrupted_at() const { return interrupted_at_; }

  const fixed_allocation& allocation() const { return allocation_; }

 private:
  enum class stage { meeting, starting, running, stopping };
  static constexpr std::chrono::seconds time_to_die{30};

  bool is_over() const {
    const bool may_go = is_dismissed_ || last_signal_ == SIGKILL;
    return ending_ && ((may_go && group_.idle()) || clock::now() >= stuck_at_);
  }

  void say_that_nothing_runs(std::string trouble = {}) {
    rounds_.become_ready(port_->number(), options_.meeting_timeout, {std::move(trouble)});
    stage_ = stage::meeting;
  }

  time_point next_wakeup() const {
    // `stop_signal` may give another answer at any moment.
    if (interruption_) return from_now(cancellation_latency);
    const time_point due = std::min(ctx_.deadline(), reporter_.next_tick());
    return is_in_round() ? due : std::min(due, rounds_.wait.next_review(clock::now()));
  }

  bool is_in_round() const { return stage_ == stage::starting || stage_ == stage::running; }

  void take(const protocol::started& agreed) {
    if (ending_) return say_that_nothing_runs();
    round_ = agreed;
    stage_ = stage::starting;
    reporter_.round_begins();
    record_.round_started(agreed.list, agreed.own);
    allocation_.round_started(*agreed.list);
    if (const auto same_input = group_.rewind_input(); !same_input) {
      if (agreed.list->members == 1)
        return leave(same_input.error().within("cannot restart the job"));
      // If this host left, the others would wait for a replacement, and never learn why.
      report_failure({"the command", own_host(), 1,
                      "could not restart: " + same_input.error().message(), "", true});
    } else if (auto planned = prepare_workers(); !planned) {
      report_failed_start(planned.error());
    }
  }

  void take(const protocol::last_words& words) {
    // The first contact of a job's only host is itself.
    group_.set_last_words(words.to.size() > 1 ? protocol::pack(words).bytes : "");
  }

  void take(const protocol::stop& why) {
    note_if_job_stops(why);
    if (ending_ || !round_.list) return;
    record_.round_ended(why);
    if (is_in_round()) stop_workers(SIGTERM);
    reporter_.round_ended(*round_.list, why);
  }

  void take(const protocol::standing_by& spare) {
    if (ending_) return;
    record_.round_started(spare.list, {});
    allocation_.round_started(*spare.list);
  }

  void take(const protocol::stood_down& spare) {
    note_if_job_stops(spare.why);
    record_.round_ended(spare.why);
  }

  void note_if_job_stops(const protocol::stop& why) {
    if (why.cause != protocol::stop_cause::stop_asked) return;
    record_.job_stops();
    allocation_.job_stops();
  }

  void take(const protocol::host_loss& news) {
    if (ending_) return;
    record_.host_lost(news);
    reporter_.host_lost(news);
  }

  void take(const protocol::status& told) {
    record_.wait_goes_on(told);
    allocation_.take(told, clock::now());
  }

  void take(const protocol::release& told) {
    if (ending_) return;
    const bool ends_job = told.why.reason == protocol::leave_reason::job_stopped;
    const std::string asker = told.asker.address.empty() ? "this host" : describe(told.asker);
    const std::string reason =
        ends_job ? "the job was stopped from " + asker : "this host " + describe(told.why);
    record_.leaves(cause_of(told.why), reason, ends_job);
    reporter_.say(announcement::planned_end, reason);
    interrupted_at_ = clock::now();
    ending_ = job_outcome{128 + SIGTERM, "", "", reason};
    leave({errc::cancelled, reason});
  }

  void take(const protocol::job_result& over) {
    if (ending_) return;
    reporter_.result_has_come();
    ending_ = job_outcome{};
    if (over.failure) {
      const auto failure = protocol::unpack<worker_failure>(*over.failure);
      record_.round_ended({protocol::stop_cause::failed, {}, *over.failure});
      ending_ =
          job_outcome{std::max(failure.status, 1), with_last_lines(describe(failure), failure)};
    }
    record_.leaves("succeeded", "all workers have succeeded", true);
    if (!is_in_round()) return;
    if (over.failure || stage_ == stage::starting) return stop_workers(SIGTERM);
    group_.finish();
    await_stop(end_of_finish());
  }

  time_point end_of_finish() const { return after(from_now(options_.grace), options_.grace); }

  void take(const protocol::dismissed&) {
    is_dismissed_ = true;
    if (has_left_) return;
    reporter_.dismissed();
    group_.set_last_words("");
  }

  void take(const protocol::gave_up& over) {
    leave(rounds_.wait.failure({errc::timeout, "timed out"}, &over, reporter_.last_stop()));
  }

  void take(const protocol::cannot_start& refused) { leave(refused.why); }

  template <class ForOthers>
  void take(const ForOthers&) {}

  void take_interruption(const error& why) {
    interrupted_at_ = std::min(interrupted_at_, clock::now());
    interruption_ = why;
    if (!ending_ && ctx_.cancelled() && options_.stop_signal) {
      const std::string reason =
          cat("this host is leaving after SIG", signal_word(options_.stop_signal()));
      record_.leaves("host-left", reason, false);
      // Whoever ends a job of one host knows why.
      if (round_.list && round_.list->witnesses > 1)
        reporter_.say(announcement::planned_end, reason);
    }
    leave(why);
  }

  result<void> prepare_workers() {
    const auto plan = plan_round(round_, options_, ctx_);
    if (!plan) return plan.error();
    auto workers = plan_workers(*plan, wanted_, ctx_);
    if (!workers) return workers.error();
    plans_ = std::move(*workers);
    reporter_.workers_start(*plan);
    if (const auto& tell = options_.on_round) {
      on_round_has_returned_ = relay_.call_and_wake(
          [tell, round = plan->round, cluster = plan->cluster] { tell(round, cluster); }, wakeup_);
    } else {
      start_workers();
    }
    return {};
  }

  void start_workers() {
    stage_ = stage::running;
    has_had_workers_ = true;
    port_->open_to_workers();
    const auto begun = group_.start(round_.list->id.number, plans_, relay_);
    record_.begin(job_record::activity::running);
    awaits_success_ = begun.has_value();
    if (!begun) report_failed_start(begun.error());
  }

  void report_failed_start(const error& cause) {
    // As a shell does for a command that it cannot find, or cannot run.
    const int status = cause.code() == errc::absent ? 127 : 126;
    report_failure({"the command", own_host(), status, "could not start: " + cause.message(), ""});
  }

  std::string own_host() const {
    return host_name_of(round_.list->entries->items[round_.own.front()]);
  }

  void pass_on(int signal) {
    const bool has_workers = !group_.idle();
    record_.signal_came(signal, has_workers);
    if (has_workers) return group_.pass_on(signal);
    ctx_.log(log_level::debug, cat("the signal ", signal, " has come while no worker runs here"));
  }

  worker_failure failure_of(const failed_worker& failed) const {
    return {cat(failed.ranked ? "rank " : "", failed.label),
            own_host(),
            failed.signal != 0 ? 128 + failed.signal : failed.status,
            os::process_outcome{failed.status, failed.signal}.ending(),
            failed.last_lines,
            false,
            parse_index(failed.label),
            round_.list->id.number};
  }

  void report_failure(worker_failure failure) {
    failure.round = round_.list->id.number;
    failure.time = static_cast<std::uint64_t>(std::time(nullptr));
    record_.own_worker_failed(failure);
    awaits_success_ = false;
    rounds_.report(round_.list->id, protocol::pack(failure));
    stop_workers(SIGTERM);
  }

  void watch_workers() {
    if (const auto& failed = group_.failure()) {
      report_failure(failure_of(*failed));
    } else if (group_.has_expired()) {
      note_success();
      rounds_.report_expiry();
      await_stop(clock::now());
    } else {
      note_success();
    }
  }

  void note_success() {
    // A worker that got the agent's signal too may have exited with 0.
    if (!awaits_success_ || interruption_ || !group_.succeeded()) return;
    awaits_success_ = false;
    allocation_.workers_succeeded();
    ctx_.log(log_level::debug, "this host's workers have finished");
    rounds_.report(round_.list->id, std::nullopt);
  }

  void stop_workers(int signal) {
    on_round_has_returned_.reset();
    group_.stop(signal);
    await_stop(from_now(options_.grace));
  }

  void await_stop(time_point killed_at) {
    if (std::exchange(stage_, stage::stopping) == stage::stopping) return;
    record_.begin(job_record::activity::stopping);
    stuck_at_ = after(killed_at, time_to_die);
  }

  void watch_stop() {
    if (group_.idle()) {
      stuck_at_ = protocol::never;
      record_.begin(job_record::activity::meeting);
      // Before `ready`, or the leader would take the work for unfinished.
      note_success();
      const auto ready = become_ready(std::exchange(has_had_workers_, false) ? review_stop() : "");
      if (ready) return;
      leave(ready.error());
      say_that_nothing_runs();
    } else if (group_.output_is_held()) {
      stuck_at_ = after(end_of_finish(), time_to_die);
    } else if (clock::now() >= stuck_at_) {
      leave({errc::io, "a worker is still there 30 s after SIGKILL, so this host leaves the job"});
    }
  }

  // A save may have failed. After an end that was not planned, workers fail for lack of their
  // peers.
  std::string review_stop() {
    std::optional<worker_failure> failure;
    if (const auto& failed = group_.failure_while_stopping(); failed && record_.end_was_planned()) {
      failure = failure_of(*failed);
      failure->ending += " after it was told to stop, so it may not have saved";
      relay_.log(log_level::warning, with_last_lines(describe(*failure), *failure));
    }
    return record_.workers_stopped(own_host(), group_.killed(), failure);
  }

  void watch_meeting() {
    const auto& tell = options_.meeting.on_progress;
    if (const auto due = rounds_.wait.take_progress(clock::now()); due && tell) {
      relay_.call([tell, now = *due] { tell(now); });
    }
    rounds_.review_wait();
    if (const auto hopeless = allocation_.verdict(clock::now())) leave(*hopeless);
  }

  // The others hear of it at once, while this host's workers still have their grace.
  void leave(const error& why) {
    if (!std::exchange(has_left_, true)) rounds_.leave();
    if (!ending_) {
      record_.leaves("host-left", "this host is leaving: " + why.message(), false);
      ending_ = why;
    }
    const int signal = ctx_.cancelled() && options_.stop_signal ? options_.stop_signal() : SIGTERM;
    if (std::exchange(last_signal_, signal) == signal || stage_ == stage::meeting) return;
    // Workers that are saving have had their signal, and another could kill them.
    stop_workers(stage_ == stage::stopping && signal != SIGKILL ? SIGTERM : signal);
  }

  const os::command& wanted_;
  const run_options& options_;
  worker_group& group_;
  output_relay& relay_;
  protocol::round_client& rounds_;
  job_record& record_;
  job_reporter& reporter_;
  const std::shared_ptr<const wakeup_pipe> wakeup_;
  const context ctx_;

  fixed_allocation allocation_;
  signal_inbox signals_{options_.signal_pipe};
  stage stage_ = stage::meeting;
  std::optional<held_port> port_;
  protocol::started round_;  // The last; it has no list before the first.
  std::vector<worker_plan> plans_;
  std::shared_ptr<const std::atomic<bool>> on_round_has_returned_;
  bool awaits_success_ = false;  // Its workers have started, and their success is not yet reported.
  time_point stuck_at_ = protocol::never;

  std::optional<result<job_outcome>> ending_;
  std::optional<error> interruption_;
  time_point interrupted_at_ = protocol::never;
  bool has_had_workers_ = false;  // In the round that is ending.
  bool is_dismissed_ = false;
  bool has_left_ = false;
  int last_signal_ = 0;
};

}  // namespace roster::detail
