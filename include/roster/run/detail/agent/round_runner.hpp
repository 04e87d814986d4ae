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
#include <vector>

#include <roster/meeting/detail/io/round_client.hpp>
#include <roster/run/detail/agent/held_port.hpp>
#include <roster/run/detail/agent/job_observer.hpp>
#include <roster/run/detail/agent/round_plans.hpp>
#include <roster/run/detail/blame/own_endings.hpp>
#include <roster/run/detail/health/hang_monitor.hpp>
#include <roster/run/detail/health/host_check.hpp>
#include <roster/run/detail/preload/preloader.hpp>

namespace roster::detail {

/// Starts and stops one host's workers, round after round, and tells the meeting how they are
/// doing. Only the supervisor's thread may use it.
class round_runner {
 public:
  round_runner(const os::command& wanted, const run_options& options, worker_group& workers,
               output_relay& relay, protocol::round_client& rounds, job_record& record,
               job_reporter& reporter, job_observer& observer, const context& ctx)
      : wanted_{wanted},
        options_{options},
        group_{workers},
        relay_{relay},
        rounds_{rounds},
        record_{record},
        reporter_{reporter},
        observer_{observer},
        ctx_{ctx} {}

  /// If it fails, the host must leave before it calls `say_that_nothing_runs`.
  result<void> become_ready(protocol::work_summary last = {}) {
    auto port = held_port::reserve();
    if (!port) return port.error();
    port_.emplace(std::move(*port));
    say_that_nothing_runs(std::move(last));
    return {};
  }

  void say_that_nothing_runs(protocol::work_summary last = {}) {
    rounds_.become_ready(port_->number(), options_.meeting_timeout, std::move(last));
    stage_ = stage::meeting;
  }

  /// An error means that this host cannot go on.
  result<void> begin(const protocol::started& agreed) {
    round_ = agreed;
    stage_ = stage::starting;
    check_.becomes_member();
    endings_.round_begins(agreed.list->id.number, own_host());
    hangs_.round_begins(agreed.list->id, own_host());
    if (unheard_failure_) {
      report_failure(*std::exchange(unheard_failure_, std::nullopt));
    } else if (const auto same_input = group_.rewind_input(); !same_input) {
      if (agreed.list->members == 1) return same_input.error().within("cannot restart the job");
      // If this host left, the others would wait for a replacement, and never learn why.
      report_failure(
          {"the command", "", 1, "could not restart: " + same_input.error().message(), "", true});
    } else if (auto planned = prepare_workers(); !planned) {
      report_failed_start(planned.error());
    }
    return {};
  }

  /// `signal` is for workers that have had none yet.
  void stop(int signal) {
    on_round_has_returned_.reset();
    hangs_.round_ends();
    if (!hangs_.is_dumping() || signal == SIGKILL) group_.stop(signal);
    await_stop(from_now(options_.grace));
  }

  /// The job is over, and has succeeded or not.
  void finish(bool has_succeeded) {
    if (!is_in_round()) return;
    if (!has_succeeded || stage_ == stage::starting) return stop(SIGTERM);
    group_.finish();
    await_stop(end_of_finish());
  }

  /// The agent has had a signal, which its workers may have had too.
  void note_interruption() { is_interrupted_ = true; }

  void take(const protocol::stop& why) {
    if (!is_in_round()) return;
    look_for_cause(protocol::unpack<worker_failure>(why.failure));
    stop(SIGTERM);
  }

  void take(const protocol::standing_by& spare) {
    check_.becomes_spare();
    preloader_.stand_by(*spare.list);
    hangs_.round_begins(spare.list->id, "");
  }

  void take(const protocol::stood_down&) { hangs_.round_ends(); }
  void take(const protocol::check_due& due) { check_.check_now(due.ticket); }
  void take(const protocol::survey_result& result) { hangs_.take(result); }

  void take(const protocol::survey& put) {
    const auto told = hangs_.take(put);
    if (!told || !told->hang) return;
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
  }

  template <class ForOthers>
  void take(const ForOthers&) {}

  /// An error means that this host cannot go on.
  result<void> tick() {
    hangs_.tick();
    preloader_.tick();
    if (stage_ == stage::starting && *on_round_has_returned_) start_workers();
    if (stage_ == stage::running) watch_workers();
    return stage_ == stage::stopping ? watch_stop() : result<void>{};
  }

  time_point next_tick() const {
    return std::min({hangs_.next_tick(), preloader_.next_tick(),
                     is_in_round() ? endings_.next_tick() : protocol::never});
  }

  /// One is readable when `tick` has work to do.
  std::vector<int> descriptors() const { return preloader_.channels(); }

  bool is_meeting() const { return stage_ == stage::meeting; }
  bool is_in_round() const { return stage_ == stage::starting || stage_ == stage::running; }
  bool is_stopping() const { return stage_ == stage::stopping; }

  /// Whether a worker has outlived SIGKILL for so long that nobody should wait for it.
  bool is_stuck() const { return clock::now() >= stuck_at_; }

  /// Whether the last round had other hosts, or spares.
  bool has_had_company() const { return round_.list && round_.list->witnesses > 1; }

 private:
  enum class stage { meeting, starting, running, stopping };
  static constexpr std::chrono::seconds time_to_die{30};

  time_point end_of_finish() const { return after(from_now(options_.grace), options_.grace); }

  result<void> prepare_workers() {
    const auto plan = plan_round(round_, options_, ctx_);
    if (!plan) return plan.error();
    auto workers = plan_workers(*plan, wanted_, ctx_);
    if (!workers) return workers.error();
    plans_ = std::move(*workers);
    reporter_.workers_start(*plan);
    if (const auto& tell = options_.on_round) {
      on_round_has_returned_ = relay_.call_and_wake(
          [tell, round = plan->round, cluster = plan->cluster] { tell(round, cluster); },
          rounds_.wakeup());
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
    const auto begun =
        group_.start(round_.list->id.number, plans_, relay_, preloader_.hand_over(plans_));
    preloader_.expect(plans_);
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

  void report_failure(const worker_failure& found) {
    const worker_failure failure = endings_.stamped(found);
    record_.round_fails(failure);
    awaits_success_ = false;
    rounds_.report(round_.list->id, protocol::pack(failure));
    look_for_cause(failure);
    stop(SIGTERM);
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
    if (!awaits_success_ || is_interrupted_ || !group_.succeeded()) return;
    awaits_success_ = false;
    observer_.allocation.workers_succeeded();
    ctx_.log(log_level::debug, "this host's workers have finished");
    rounds_.report(round_.list->id, std::nullopt);
  }

  void await_stop(time_point killed_at) {
    if (std::exchange(stage_, stage::stopping) == stage::stopping) return;
    hangs_.round_ends();
    record_.begin(job_record::activity::stopping);
    stuck_at_ = after(killed_at, time_to_die);
  }

  result<void> watch_stop() {
    if (hangs_.collect_stacks()) group_.stop(SIGTERM);
    if (group_.idle() && !hangs_.is_dumping()) {
      stuck_at_ = protocol::never;
      record_.begin(job_record::activity::meeting);
      // Before `ready`, or the leader would take the work for unfinished.
      note_success();
      return become_ready(sum_up_round());
    }
    if (group_.output_is_held()) {
      stuck_at_ = after(end_of_finish(), time_to_die);
    } else if (clock::now() >= stuck_at_) {
      return fail(errc::io,
                  "a worker is still there 30 s after SIGKILL, so this host leaves the job");
    }
    return {};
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

  const os::command& wanted_;
  const run_options& options_;
  worker_group& group_;
  output_relay& relay_;
  protocol::round_client& rounds_;
  job_record& record_;
  job_reporter& reporter_;
  job_observer& observer_;
  const context& ctx_;

  own_endings endings_{options_, group_};
  hang_monitor hangs_{options_, group_, rounds_, ctx_};
  preloader preloader_{wanted_, options_, group_, reporter_, ctx_};
  host_check check_{options_, wanted_, ctx_,
                    [this](std::uint64_t ticket, const std::string& fault) {
                      rounds_.post([ticket, fault](protocol::node& member, time_point now) {
                        member.fitness().set_result(ticket, fault, now);
                      });
                    }};
  stage stage_ = stage::meeting;
  std::optional<held_port> port_;
  protocol::started round_;  // The last; it has no list before the first.
  std::vector<worker_plan> plans_;
  std::shared_ptr<const std::atomic<bool>> on_round_has_returned_;
  bool awaits_success_ = false;  // Its workers have started, and their success is not yet reported.
  time_point stuck_at_ = protocol::never;
  std::optional<worker_failure> unheard_failure_;  // A fatal one, whose leader was lost.
  bool has_had_workers_ = false;                   // In the round that is ending.
  bool has_hung_ = false;
  bool is_interrupted_ = false;
};

}  // namespace roster::detail
