#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <roster/meeting/detail/io/round_client.hpp>
#include <roster/os/detail/cancellation_descriptors.hpp>
#include <roster/run/detail/agent/held_port.hpp>
#include <roster/run/detail/agent/job_observer.hpp>
#include <roster/run/detail/agent/round_plans.hpp>
#include <roster/run/detail/agent/signal_inbox.hpp>
#include <roster/run/detail/blame/own_endings.hpp>
#include <roster/run/detail/health/hang_monitor.hpp>
#include <roster/run/detail/health/host_check.hpp>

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
        observer_{options, own, record, reporter, ctx_} {}

  /// Before the node's thread starts.
  result<void> become_ready(protocol::work_summary last = {}) {
    auto port = held_port::reserve();
    if (!port) return port.error();
    port_.emplace(std::move(*port));
    say_that_nothing_runs(std::move(last));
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
      while (const auto news = rounds_.take_notice(ctx_)) {
        std::visit([this](const auto& each) { observer_.take(each); }, *news);
        std::visit([this](const auto& each) { this->take(each); }, *news);
      }
      if (!group_.has_reaper())
        leave({errc::io, "the job-keeper process has gone, so this host leaves the job"});
      reporter_.tick();
      hangs_.tick();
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

  const fixed_allocation& allocation() const { return observer_.allocation; }

 private:
  enum class stage { meeting, starting, running, stopping };
  static constexpr std::chrono::seconds time_to_die{30};

  bool is_over() const {
    const bool may_go = is_dismissed_ || last_signal_ == SIGKILL;
    return ending_ && ((may_go && group_.idle()) || clock::now() >= stuck_at_);
  }

  void say_that_nothing_runs(protocol::work_summary last = {}) {
    rounds_.become_ready(port_->number(), options_.meeting_timeout, std::move(last));
    stage_ = stage::meeting;
  }

  time_point next_wakeup() const {
    // `stop_signal` may give another answer at any moment.
    if (interruption_) return from_now(cancellation_latency);
    const time_point own =
        is_in_round() ? endings_.next_tick() : rounds_.wait.next_review(clock::now());
    return std::min({own, ctx_.deadline(), reporter_.next_tick(), hangs_.next_tick()});
  }

  bool is_in_round() const { return stage_ == stage::starting || stage_ == stage::running; }

  void take(const protocol::started& agreed) {
    if (ending_) return say_that_nothing_runs();
    round_ = agreed;
    stage_ = stage::starting;
    check_.becomes_member();
    endings_.round_begins(agreed.list->id.number, own_host());
    hangs_.round_begins(agreed.list->id, own_host());
    if (unheard_failure_) {
      report_failure(*std::exchange(unheard_failure_, std::nullopt));
    } else if (const auto same_input = group_.rewind_input(); !same_input) {
      if (agreed.list->members == 1)
        return leave(same_input.error().within("cannot restart the job"));
      // If this host left, the others would wait for a replacement, and never learn why.
      report_failure(
          {"the command", "", 1, "could not restart: " + same_input.error().message(), "", true});
    } else if (auto planned = prepare_workers(); !planned) {
      report_failed_start(planned.error());
    }
  }

  void take(const protocol::last_words& words) {
    // The first contact of a job's only host is itself.
    group_.set_last_words(words.to.size() > 1 ? protocol::pack(words).bytes : "");
  }

  void take(const protocol::stop& why) {
    if (!is_in_round()) return;
    look_for_cause(protocol::unpack<worker_failure>(why.failure));
    stop_workers(SIGTERM);
  }

  void take(const protocol::standing_by& spare) {
    if (ending_) return;
    check_.becomes_spare();
    hangs_.round_begins(spare.list->id, "");
  }

  void take(const protocol::stood_down&) { hangs_.round_ends(); }
  void take(const protocol::check_due& due) { check_.check_now(due.ticket); }
  void take(const protocol::survey_result& result) { hangs_.take(result); }

  void take(const protocol::survey& put) {
    const auto told = hangs_.take(put);
    if (!told || !told->hang || ending_) return;
    worker_failure hang = *told->hang;
    hang.round = told->round;
    if (told->step == health_step::warn) {
      record_.job_is_silent(hang);
      reporter_.job_is_silent(hang);
    } else if (stage_ == stage::running) {
      has_hung_ = true;
      hangs_.dump_stacks();
      // A host that has finished waits for the `stop` that the others' reports bring.
      if (!group_.succeeded()) report_failure(hang);
    }
  }

  void take(const protocol::verdict& given) {
    if (!given.is_judged && !unheard_failure_) unheard_failure_ = endings_.fatal_failure();
    if (has_failed_ && !given.cause.bytes.empty()) ending_ = outcome_of(given.cause);
  }

  static job_outcome outcome_of(const protocol::payload& cause) {
    const auto failure = protocol::unpack<worker_failure>(cause);
    return {std::max(failure.status, 1), with_last_lines(describe(failure), failure)};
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
    observer_.close();
    has_failed_ = over.failure.has_value();
    ending_ = has_failed_ ? outcome_of(*over.failure) : job_outcome{};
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
    endings_.workers_start(plans_);
    hangs_.set_excused(false);
    const auto begun = group_.start(round_.list->id.number, plans_, relay_);
    record_.begin(job_record::activity::running);
    awaits_success_ = begun.has_value();
    if (!begun) report_failed_start(begun.error());
  }

  void report_failed_start(const error& cause) {
    // As a shell does for a command that it cannot find, or cannot run.
    const int status = cause.code() == errc::absent ? 127 : 126;
    report_failure({"the command", "", status, "could not start: " + cause.message(), ""});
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

  void report_failure(const worker_failure& found) {
    const worker_failure failure = endings_.stamped(found);
    record_.round_fails(failure);
    awaits_success_ = false;
    rounds_.report(round_.list->id, protocol::pack(failure));
    look_for_cause(failure);
    stop_workers(SIGTERM);
  }

  void look_for_cause(const worker_failure& first) {
    if (first.kind == failure_kind::lost_peer) endings_.look_at_survivors();
  }

  void watch_workers() {
    if (endings_.has_failure()) hangs_.set_excused(true);
    if (const auto failure = endings_.due_failure(round_.list->members == 1)) {
      report_failure(*failure);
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
    observer_.allocation.workers_succeeded();
    ctx_.log(log_level::debug, "this host's workers have finished");
    rounds_.report(round_.list->id, std::nullopt);
  }

  void stop_workers(int signal) {
    on_round_has_returned_.reset();
    hangs_.round_ends();
    if (!hangs_.is_dumping() || signal == SIGKILL) group_.stop(signal);
    await_stop(from_now(options_.grace));
  }

  void await_stop(time_point killed_at) {
    if (std::exchange(stage_, stage::stopping) == stage::stopping) return;
    hangs_.round_ends();
    record_.begin(job_record::activity::stopping);
    stuck_at_ = after(killed_at, time_to_die);
  }

  void watch_stop() {
    if (hangs_.collect_stacks()) group_.stop(SIGTERM);
    if (group_.idle() && !hangs_.is_dumping()) {
      stuck_at_ = protocol::never;
      record_.begin(job_record::activity::meeting);
      // Before `ready`, or the leader would take the work for unfinished.
      note_success();
      const auto ready = become_ready(sum_up_round());
      if (ready) return;
      leave(ready.error());
      say_that_nothing_runs();
    } else if (group_.output_is_held()) {
      stuck_at_ = after(end_of_finish(), time_to_die);
    } else if (clock::now() >= stuck_at_) {
      leave({errc::io, "a worker is still there 30 s after SIGKILL, so this host leaves the job"});
    }
  }

  protocol::work_summary sum_up_round() {
    protocol::work_summary last{std::exchange(has_had_workers_, false) ? review_stop() : ""};
    host_endings all = endings_.all();
    if (std::exchange(has_hung_, false)) {
      // How the workers have ended is roster's own doing.
      all = {all.host};
      all.stacks = hangs_.last_stacks();
    }
    last.endings = protocol::pack(all);
    last.pause = observer_.backoff.pause();
    return last;
  }

  // A save may have failed. After an end that was not planned, workers fail for lack of their
  // peers.
  std::string review_stop() {
    std::optional<worker_failure> failure;
    if (const auto& failed = group_.failure_while_stopping(); failed && record_.end_was_planned()) {
      failure = endings_.failure_of(*failed);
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
    if (const auto hopeless = observer_.allocation.verdict(clock::now())) leave(*hopeless);
  }

  // The others hear of it at once, while this host's workers still have their grace.
  void leave(const error& why) {
    if (!std::exchange(has_left_, true)) rounds_.leave();
    observer_.close();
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

  job_observer observer_;
  own_endings endings_{options_, group_};
  hang_monitor hangs_{options_, group_, rounds_, ctx_};
  host_check check_{options_, wanted_, ctx_,
                    [this](std::uint64_t ticket, const std::string& fault) {
                      rounds_.post([ticket, fault](protocol::node& member, time_point now) {
                        member.fitness().set_result(ticket, fault, now);
                      });
                    }};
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
  bool has_had_workers_ = false;                   // In the round that is ending.
  std::optional<worker_failure> unheard_failure_;  // A fatal one, whose leader was lost.
  bool has_hung_ = false;
  bool has_failed_ = false;  // The job, so that `ending_` is its cause as far as that is known.
  bool is_dismissed_ = false;
  bool has_left_ = false;
  int last_signal_ = 0;
};

}  // namespace roster::detail
