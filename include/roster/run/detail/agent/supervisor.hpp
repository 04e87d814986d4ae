#pragma once

#include <algorithm>
#include <csignal>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <roster/meeting/detail/io/round_client.hpp>
#include <roster/os/detail/cancellation_descriptors.hpp>
#include <roster/run/detail/agent/round_runner.hpp>
#include <roster/run/detail/agent/signal_inbox.hpp>

namespace roster::detail {

/// An agent's main loop. It hands out the meeting's news, and decides how the job ends for this
/// host. It waits neither for the source nor for a reader of the output, since a host that is cut
/// off must stop.
class supervisor {
 public:
  /// `ctx` must log through `relay`.
  supervisor(const os::command& wanted, const run_options& options, const protocol::config& own,
             worker_group& workers, output_relay& relay, protocol::round_client& rounds,
             job_record& record, job_reporter& reporter, context ctx)
      : options_{options},
        group_{workers},
        relay_{relay},
        rounds_{rounds},
        record_{record},
        reporter_{reporter},
        wakeup_{rounds.wakeup()},
        ctx_{std::move(ctx)},
        observer_{options, own, record, reporter, ctx_},
        runner_{wanted, options, workers, relay, rounds, record, reporter, observer_, ctx_} {}

  /// Before the node's thread starts.
  result<void> become_ready() { return runner_.become_ready(); }

  /// Returns when the job is over for this host, and no worker is left.
  result<job_outcome> run() {
    const auto cancellations = cancellation_descriptors(ctx_);
    if (!cancellations) return cancellations.error();
    while (!is_over()) {
      std::vector<int> wake_on = runner_.descriptors();
      // Once cancelled, they stay readable.
      if (!interruption_)
        wake_on.insert(wake_on.end(), cancellations->begin(), cancellations->end());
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
      if (const auto loss = record_.take_warning()) ctx_.log(log_level::warning, *loss);
      if (const auto going = runner_.tick(); !going) give_up_round(going.error());
      if (runner_.is_meeting() && !ending_) watch_meeting();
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
  bool is_over() const {
    const bool may_go = is_dismissed_ || last_signal_ == SIGKILL;
    return ending_ && ((may_go && group_.idle()) || runner_.is_stuck());
  }

  time_point next_wakeup() const {
    // `stop_signal` may give another answer at any moment.
    if (interruption_) return from_now(cancellation_latency);
    const time_point due = std::min({ctx_.deadline(), reporter_.next_tick(), runner_.next_tick()});
    return runner_.is_in_round() ? due : std::min(due, rounds_.wait.next_review(clock::now()));
  }

  void take(const protocol::started& agreed) {
    if (ending_) return runner_.say_that_nothing_runs();
    if (const auto begun = runner_.begin(agreed); !begun) leave(begun.error());
  }

  void take(const protocol::last_words& words) {
    // The first contact of a job's only host is itself.
    group_.set_last_words(words.to.size() > 1 ? protocol::pack(words).bytes : "");
  }

  void take(const protocol::verdict& given) {
    runner_.take(given);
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
    runner_.finish(!has_failed_);
  }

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

  template <class AboutRounds>
  void take(const AboutRounds& news) {
    if (!ending_) runner_.take(news);
  }

  void give_up_round(const error& why) {
    leave(why);
    if (group_.idle()) runner_.say_that_nothing_runs();
  }

  void take_interruption(const error& why) {
    interrupted_at_ = std::min(interrupted_at_, clock::now());
    interruption_ = why;
    runner_.note_interruption();
    if (!ending_ && ctx_.cancelled() && options_.stop_signal) {
      const std::string reason =
          cat("this host is leaving after SIG", signal_word(options_.stop_signal()));
      record_.leaves("host-left", reason, false);
      // Whoever ends a job of one host knows why.
      if (runner_.has_had_company()) reporter_.say(announcement::planned_end, reason);
    }
    leave(why);
  }

  void pass_on(int signal) {
    const bool has_workers = !group_.idle();
    record_.signal_came(signal, has_workers);
    if (has_workers) return group_.pass_on(signal);
    ctx_.log(log_level::debug, cat("the signal ", signal, " has come while no worker runs here"));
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
    if (std::exchange(last_signal_, signal) == signal || runner_.is_meeting()) return;
    // Workers that are saving have had their signal, and another could kill them.
    runner_.stop(runner_.is_stopping() && signal != SIGKILL ? SIGTERM : signal);
  }

  const run_options& options_;
  worker_group& group_;
  output_relay& relay_;
  protocol::round_client& rounds_;
  job_record& record_;
  job_reporter& reporter_;
  const std::shared_ptr<const wakeup_pipe> wakeup_;
  const context ctx_;

  job_observer observer_;
  round_runner runner_;
  signal_inbox signals_{options_.signal_pipe};
  std::optional<result<job_outcome>> ending_;
  std::optional<error> interruption_;
  time_point interrupted_at_ = protocol::never;
  bool has_failed_ = false;  // The job, so that `ending_` is its cause as far as that is known.
  bool is_dismissed_ = false;
  bool has_left_ = false;
  int last_signal_ = 0;
};

}  // namespace roster::detail
