#pragma once

#include <map>
#include <optional>
#include <utility>

#include <roster/meeting/detail/state/outbox.hpp>
#include <roster/run/detail/agent/fixed_allocation.hpp>
#include <roster/run/detail/agent/job_reporter.hpp>
#include <roster/run/detail/agent/loss_backoff.hpp>

namespace roster::detail {

/// Passes the meeting's news on to those who only keep track of the job. It starts and stops
/// nothing.
class job_observer {
 public:
  job_observer(const run_options& options, const protocol::config& own, job_record& record,
               job_reporter& reporter, const context& ctx)
      : allocation{options, own, ctx},
        backoff{options.longest_backoff},
        record_{record},
        reporter_{reporter} {}

  fixed_allocation allocation;
  loss_backoff backoff;

  /// This host takes part in no further round, so only the verdict on its last one is news.
  void close() { is_closed_ = true; }

  void take(const protocol::started& round) {
    if (is_closed_) return;
    reporter_.round_begins();
    begin_round(round.list, round.own);
  }

  void take(const protocol::standing_by& spare) {
    if (!is_closed_) begin_round(spare.list, {});
  }

  void take(const protocol::stop& why) {
    note_if_job_stops(why);
    if (is_closed_ || !list_) return;
    end_round(why);
    if (is_member_) reporter_.round_ended(*list_, why);
  }

  void take(const protocol::stood_down& spare) {
    note_if_job_stops(spare.why);
    end_round(spare.why);
  }

  void take(const protocol::verdict& given) {
    if (!failure_) return;
    protocol::stop why = *std::exchange(failure_, std::nullopt);
    if (!given.cause.bytes.empty()) why.failure = given.cause;
    record_.round_ended(why);
    reporter_.failure_judged(*list_, protocol::unpack<worker_failure>(why.failure));
  }

  void take(const protocol::host_loss& news) {
    if (is_closed_) return;
    if (!news.is_spare) backoff.note(news.what, clock::now());
    record_.host_lost(news);
    reporter_.host_lost(news);
  }

  void take(const protocol::host_set_aside& news) {
    if (is_closed_ || std::exchange(set_aside_[news.agent], news.why.since) == news.why.since)
      return;
    record_.host_set_aside(news);
    reporter_.host_set_aside(news);
  }

  void take(const protocol::status& told) {
    record_.wait_goes_on(told);
    allocation.take(told, clock::now());
  }

  void take(const protocol::job_result& over) {
    if (is_closed_) return;
    reporter_.result_has_come();
    if (over.failure) return record_.job_fails(protocol::unpack<worker_failure>(*over.failure));
    record_.leaves("succeeded", "all workers have succeeded", true);
  }

  template <class Other>
  void take(const Other&) {}

 private:
  void begin_round(const protocol::shared_proposal& list, const protocol::positions& own) {
    list_ = list;
    is_member_ = !own.empty();
    failure_.reset();
    record_.round_started(list, own);
    allocation.round_started(*list);
    backoff.round_begins(clock::now());
  }

  void end_round(const protocol::stop& why) {
    backoff.note(why, clock::now());
    if (failure_) return;
    if (why.cause != protocol::stop_cause::failed) return record_.round_ended(why);
    failure_ = why;
    record_.round_fails(protocol::unpack<worker_failure>(why.failure));
  }

  void note_if_job_stops(const protocol::stop& why) {
    if (why.cause != protocol::stop_cause::stop_asked) return;
    record_.job_stops();
    allocation.job_stops();
  }

  job_record& record_;
  job_reporter& reporter_;
  protocol::shared_proposal list_;                              // Of the last round.
  std::optional<protocol::stop> failure_;                       // Until its verdict.
  std::map<protocol::incarnation, protocol::stamp> set_aside_;  // What has been told of.
  bool is_member_ = false;
  bool is_closed_ = false;
};

}  // namespace roster::detail
