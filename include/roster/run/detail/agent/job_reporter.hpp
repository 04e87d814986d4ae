#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include <roster/run/detail/agent/job_record.hpp>
#include <roster/run/detail/agent/restart_budget.hpp>
#include <roster/run/detail/agent/worker_plans.hpp>
#include <roster/run/detail/output/output_relay.hpp>

namespace roster::detail {

/// What the command shows, although the library has only a debug line for it or none.
enum class announcement { first_round, later_round, planned_end, repeatable_warning, summary };

/// It is called in its turn among the output. Unlike `on_round` it is not waited for, so that
/// rounds go on while nobody reads. Only the summary comes on the caller's thread, which can then
/// show it after the job's result.
using announcer = std::function<void(announcement kind, const std::string& line)>;

/// The agent's own lines about the job's rounds. One thread at a time may use it, but any may
/// call `say` and `notice_came`.
class job_reporter {
 public:
  job_reporter(const run_options& options, output_relay& relay, announcer announce)
      : options_{options}, relay_{relay}, announce_{std::move(announce)} {}

  void say(announcement kind, std::string line) {
    if (announce_) return relay_.call([tell = announce_, kind, line] { tell(kind, line); });
    const bool warns = kind == announcement::repeatable_warning;
    relay_.log(warns ? log_level::warning : log_level::debug, std::move(line));
  }

  void sum_up(const std::string& line) {
    if (announce_) return announce_(announcement::summary, line);
    relay_.log(log_level::debug, line);
  }

  /// Before anything else is said about a new round.
  void round_begins() {
    give_warning();
    last_stop_.clear();
    awaits_verdict_ = false;
  }

  void workers_start(const round_plan& plan) {
    const std::size_t size = plan.cluster.spec().num_tasks();
    std::string line =
        cat("round ", plan.round, " starts with ", size, size == 1 ? " worker" : " workers",
            "; this host has ", to_string(plan.own.front()));
    if (plan.own.size() > 1) line += " to " + to_string(plan.own.back());
    if (std::exchange(restarts_, plan.restarts) < plan.restarts)
      line += cat("; restart ", plan.used_restarts, " of ", plan.max_restarts);
    say(plan.round > 1 ? announcement::later_round : announcement::first_round, std::move(line));
  }

  /// Only the first cause of each round's end is told.
  void round_ended(const protocol::proposal& round, const protocol::stop& why) {
    if (!last_stop_.empty()) return;
    last_stop_ = cat("round ", round.id.number, " has ended: ", reason_of(why));
    if (why.cause != protocol::stop_cause::failed)
      return relay_.log(log_level::warning, last_stop_);
    // The verdict is usually a moment away, but workers may take their whole grace to stop.
    awaits_verdict_ = true;
    warn_in(std::chrono::seconds{2},
            with_last_lines(last_stop_, protocol::unpack<worker_failure>(why.failure)));
  }

  void failure_judged(const protocol::proposal& round, const worker_failure& cause) {
    if (!std::exchange(awaits_verdict_, false)) return;
    last_stop_ = cat("round ", round.id.number, " has ended: ", describe(cause));
    std::string report = with_last_lines(last_stop_, cause);
    if (has_result_) return result_has_come();
    if (warn_at_ == protocol::never && report == warning_) return;
    // The last failure is told as the job's own ending, which is usually a moment away.
    warn_in(std::chrono::seconds{1}, std::move(report));
    if (!restart_budget{options_}.is_spent_by(cause, round.notes)) give_warning();
  }

  void job_is_silent(const worker_failure& hang) {
    std::string report = with_last_lines(describe(hang), hang);
    if (!options_.hang_timeout) {
      report +=
          cat("\nnothing is stopped, since the job may be saving or compiling; to end a round "
              "that hangs, give ",
              option_name{"run_options::hang_timeout"});
    }
    say(announcement::repeatable_warning, std::move(report));
  }

  void host_set_aside(const protocol::host_set_aside& news) {
    say(announcement::repeatable_warning, cat(news.host, " is set aside: ", news.why.text));
  }

  void host_lost(const protocol::host_loss& news) {
    say(announcement::repeatable_warning,
        cat(news.is_spare ? "the spare " : "", reason_of(news.what)));
  }

  /// An empty cause withdraws the last one.
  void notice_came(const std::string& cause, duration left) {
    say(announcement::repeatable_warning,
        cause.empty()
            ? "this machine's cloud has withdrawn its notice"
            : cat("this machine's cloud gives notice of its ", cause, ", ", when_in_words(left)));
  }

  /// Dismissal usually follows within moments.
  void result_has_come() {
    has_result_ = true;
    if (awaits_verdict_) return;
    warn_in(std::chrono::seconds{5},
            "the job is over, but this agent stays until the hosts that are out of touch know");
  }

  void dismissed() { warn_at_ = protocol::never; }

  const std::string& last_stop() const { return last_stop_; }

  time_point next_tick() const { return warn_at_; }

  void tick() {
    if (clock::now() >= warn_at_) give_warning();
  }

 private:
  void warn_in(duration delay, std::string line) {
    warning_ = std::move(line);
    warn_at_ = from_now(delay);
  }

  void give_warning() {
    if (std::exchange(warn_at_, protocol::never) != protocol::never)
      relay_.log(log_level::warning, warning_);
  }

  const run_options& options_;
  output_relay& relay_;
  const announcer announce_;
  std::uint32_t restarts_ = 0;
  bool awaits_verdict_ = false;
  bool has_result_ = false;
  std::string last_stop_;
  std::string warning_;
  time_point warn_at_ = protocol::never;
};

}  // namespace roster::detail
