#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <roster/run/detail/health/health_survey.hpp>
#include <roster/run/run_options.hpp>

namespace roster::detail {

/// Judges, on the leader's host, whether the job has hung. It asks all hosts now and then, and goes
/// by the one that has last made progress. It reads no clock.
class hang_watch {
 public:
  explicit hang_watch(const run_options& options)
      : progress_{options.progress},
        least_warning_{options.hang_warning},
        timeout_{options.hang_timeout.value_or(duration::max())},
        start_timeout_{options.start_timeout.value_or(scaled(timeout_, 10))},
        // Often enough to learn the job's rhythm, and to see a debugger before the time is up.
        interval_{std::clamp<duration>(std::min({least_warning_, timeout_, start_timeout_}) / 10,
                                       std::chrono::milliseconds{50}, std::chrono::seconds{15})} {}

  void begin(std::uint64_t round, time_point now) {
    round_ = round;
    next_ = {health_step::listen};
    due_ = after(now, interval_);
    clock_started_ = now;
    marks_ = 0;
    silence_ = {};
    has_warned_ = false;
  }

  void end() { due_ = time_point::max(); }

  /// When to `ask`.
  time_point due() const { return due_; }

  /// Nothing more is due until its answers are taken, if it has any.
  health_question ask(time_point now) {
    note_if_suspended(due_, now);
    asked_ = next_.step;
    asked_at_ = now;
    due_ = asked_ == health_step::warn ? now : time_point::max();
    next_.round = round_;
    return std::exchange(next_, {health_step::listen});
  }

  void take(const protocol::survey_result& result, time_point now) {
    if (!result.has_round) return;
    due_ = now;
    if (asked_ == health_step::freeze) {
      next_ = {health_step::end, 0, std::move(hang_)};
      return;
    }
    note_if_suspended(after(asked_at_, 2 * time_to_read_stacks), now);
    health_answer job = sum_up(result);
    if (job.is_excused || result.silent.count != 0) {
      if (job.is_excused) clock_started_ = now;
      if (job.is_excused && asked_ != health_step::listen) next_ = {health_step::look};
      due_ = after(now, interval_);
      return;
    }
    job.silence = std::min(job.silence, now - clock_started_);
    if (std::exchange(marks_, job.marks) != job.marks) end_silence();
    silence_ = job.has_progressed ? job.silence : duration{};
    judge(job, now);
  }

 private:
  // As by `scontrol suspend`, which has stopped the workers too.
  void note_if_suspended(time_point expected, time_point now) {
    if (now > after(expected, std::chrono::seconds{1})) clock_started_ = now;
  }

  // One stall must not hide the next, so a silence that had a warning counts only if it recurs.
  void end_silence() {
    duration usual = silence_;
    if (std::exchange(has_warned_, false)) {
      usual = std::min(silence_, longest_warned_);
      longest_warned_ = std::max(longest_warned_, silence_);
    }
    longest_usual_ = std::max(longest_usual_, usual);
  }

  void judge(const health_answer& job, time_point now) {
    const duration limit = job.has_progressed ? timeout_ : start_timeout_;
    const duration warning = has_warned_ ? duration::max()
                             : job.has_progressed
                                 ? std::max(least_warning_, scaled(longest_usual_, 5))
                                 : scaled(least_warning_, 5);
    if (job.silence >= limit && asked_ == health_step::listen) {
      next_ = {health_step::look};
    } else if (job.silence >= limit) {
      hang_ = report_of(job);
      next_ = {health_step::freeze};
    } else if (job.silence >= warning && asked_ != health_step::read_stacks) {
      next_ = {health_step::read_stacks};
    } else if (job.silence >= warning) {
      has_warned_ = true;
      next_ = {health_step::warn, 0, report_of(job)};
    } else {
      // Some debuggers show only in a look at the processes.
      if (limit != duration::max() && job.silence >= interval_) next_ = {health_step::look};
      due_ = after(now, std::min(interval_, std::min(limit, warning) - job.silence));
    }
  }

  worker_failure report_of(const health_answer& job) const {
    worker_failure hang = hang_of(job, true);
    if (job.has_progressed) return hang;
    hang.others = progress_.empty() ? "no rank has written anything"
                                    : cat("no line has held ", quote(progress_));
    hang.others += cat(" since the round began; the limit for that is ",
                       option_name{"run_options::start_timeout"});
    return hang;
  }

  const std::string progress_;
  const duration least_warning_;
  const duration timeout_;
  const duration start_timeout_;
  const duration interval_;
  // The job's rhythm, which holds for later rounds too.
  duration longest_usual_{};
  duration longest_warned_{};

  std::uint64_t round_ = 0;
  health_question next_;
  time_point due_ = time_point::max();
  health_step asked_{};
  time_point asked_at_;
  time_point clock_started_;
  std::uint64_t marks_ = 0;
  duration silence_{};  // As last heard; none before the first progress.
  bool has_warned_ = false;
  worker_failure hang_;
};

}  // namespace roster::detail
