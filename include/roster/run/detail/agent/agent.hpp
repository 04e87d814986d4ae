#pragma once

#include <algorithm>
#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <variant>

#include <roster/meeting/detail/io/round_client.hpp>
#include <roster/run/detail/agent/supervisor.hpp>
#include <roster/run/detail/control/control_server.hpp>
#include <roster/run/detail/health/notice_watch.hpp>
#include <roster/run/detail/lease/lease_thread.hpp>

namespace roster::detail {

/// One host's part in a job. Its parts each have a thread, and the caller's own reads the source.
class agent {
 public:
  agent(const os::command& wanted, const run_options& options, const protocol::config& own,
        worker_group& workers, protocol::round_client& opened, event_log& events,
        const announcer& announce, const context& ctx)
      : options_{options},
        config_{own},
        group_{workers},
        events_{events},
        given_{ctx},
        relay_{ctx},
        ctx_{with_relayed_log(ctx).with_cancellation(over_)},
        rounds_{opened},
        record_{options, run_id_of(options.meeting, ctx), events},
        reporter_{options, relay_, announce},
        supervisor_{wanted, options, own, workers, relay_, rounds_, record_, reporter_, ctx_},
        control_{request_relay{own, rounds_, record_, supervisor_.allocation()}},
        // Not cancelled with the rest, since the lease is released after the job is over.
        lease_{options.lease, own, rounds_.running(), with_relayed_log(ctx),
               [this](const error& fault) { rounds_.hear_of_fault(fault); }} {}

  ~agent() { withdraw(); }

  ROSTER_DETAIL_PER_MODE result<job_outcome> run(const protocol::source_reader& source,
                                                 const notice_reader& notices) {
    auto ending = take_part(source, notices);
    withdraw();
    record_end(ending);
    std::string lost = events_.finish();
    // A client that has asked for this end finds all written, unless the reader is slow.
    relay_.drain(context{}.with_timeout(std::chrono::milliseconds{200}));
    control_.close();
    add_clause(lost, finish_output());
    if (lost.empty()) return ending;
    if (!ending) {
      ctx_.log(log_level::warning, lost);
      return ending;
    }
    if (ending->status == 0)
      return job_outcome{1, "the job succeeded, but " + lost, ending->killed};
    ending->failure += cat(ending->failure.empty() ? "" : "\n", lost);
    return ending;
  }

 private:
  ROSTER_DETAIL_PER_MODE result<job_outcome> take_part(const protocol::source_reader& source,
                                                       const notice_reader& notices) {
    if (auto ready = supervisor_.become_ready(); !ready) return ready.error();
    if (auto opened = control_.start(run_id_of(options_.meeting, ctx_), config_); !opened)
      return opened.error();
    rounds_.start([this](protocol::notice& news) { return take_urgent(news); });
    const notice_watch watch{notices, ctx_,
                             [this](const std::optional<end_notice>& heard) { take(heard); }};
    thread_ = start_quiet_thread([this] {
      ending_ = supervisor_.run();
      over_.cancel();
      rounds_.interrupt_source();
    });
    while (!over_.cancelled()) rounds_.serve_source(source, std::chrono::hours{1}, ctx_);
    thread_.join();
    return std::move(*ending_);
  }

  // The node decides when to leave, since only its leader knows whether a spare is there.
  void take(const std::optional<end_notice>& heard) {
    const end_notice notice = heard.value_or(end_notice{});
    const duration left = time_left(clock::now(), notice.at);
    record_.notice_came(notice.cause, left);
    reporter_.notice_came(notice.cause, left);
    rounds_.post([notice](protocol::node& member, time_point now) {
      member.requests().set_notice(notice.cause, notice.at, now);
    });
  }

  void record_end(const result<job_outcome>& ending) {
    const std::string summary =
        ending
            ? record_.agent_ends(ending->status, ending->failure)
            : record_.agent_ends(std::nullopt, given_.cancelled() ? "" : ending.error().message());
    if (!summary.empty()) reporter_.sum_up(summary);
  }

  void withdraw() {
    over_.cancel();
    if (thread_.joinable()) thread_.join();
    rounds_.close([this] { return is_hurried(); });
    lease_.close();
  }

  // Returns a report of what was lost. A slow reader gets all of the output. If the context ends,
  // or the host is told to leave, it has the same grace period as the workers.
  std::string finish_output() {
    relay_.end_streams();
    if (supervisor_.interrupted_at() == protocol::never) {
      relay_.drain(given_);
      group_.drain_logs(given_.with_timeout(default_timeout));
    }
    const time_point last_moment = from_now(std::chrono::seconds{1});
    const time_point until = std::max(
        last_moment, after(std::min(supervisor_.interrupted_at(), clock::now()), options_.grace));
    for (;;) {
      const context moment = context{}.with_timeout(cancellation_latency);
      if (relay_.drain(moment) && group_.drain_logs(moment)) break;
      if (clock::now() >= (is_hurried() ? last_moment : until)) break;
    }
    std::string lost = relay_.finish();
    add_clause(lost, group_.finish_logs());
    return lost;
  }

  // As after a second Ctrl-C.
  bool is_hurried() const {
    return given_.cancelled() && options_.stop_signal && options_.stop_signal() == SIGKILL;
  }

  context with_relayed_log(const context& ctx) {
    return ctx.with_log(
        [this](log_level level, std::string_view line) { relay_.log(level, std::string{line}); });
  }

  // Not by way of the supervisor, which may be busy starting workers.
  bool take_urgent(protocol::notice& news) {
    if (auto* reply = std::get_if<protocol::control_reply>(&news)) {
      control_.take(std::move(*reply));
      return true;
    }
    auto* answers = std::get_if<protocol::survey_result>(&news);
    if (answers != nullptr && answers->ticket < first_watch_ticket) {
      control_.take(std::move(*answers));
      return true;
    }
    const auto* request = std::get_if<protocol::lease_request>(&news);
    const auto* renewed = std::get_if<protocol::new_deadline>(&news);
    if (request != nullptr) lease_.ask(*request);
    if (renewed != nullptr) group_.set_deadline(renewed->until);
    return request != nullptr || renewed != nullptr;
  }

  const run_options& options_;
  const protocol::config& config_;
  worker_group& group_;
  event_log& events_;
  const context given_;
  cancellation over_;
  output_relay relay_;
  const context ctx_;
  protocol::round_client& rounds_;
  job_record record_;
  job_reporter reporter_;
  supervisor supervisor_;
  control_server control_;
  lease_thread lease_;
  std::optional<result<job_outcome>> ending_;
  std::thread thread_;
};

}  // namespace roster::detail
