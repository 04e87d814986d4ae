#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/meeting/detail/state/job_view.hpp>
#include <roster/meeting/detail/wording.hpp>
#include <roster/run/detail/agent/events.hpp>
#include <roster/run/detail/agent/restart_count.hpp>
#include <roster/run/detail/agent/time_split.hpp>
#include <roster/run/detail/control/control_wire.hpp>
#include <roster/run/detail/output/event_log.hpp>
#include <roster/run/run_options.hpp>

namespace roster::detail {

/// Why a round has ended, in words.
inline std::string reason_of(const protocol::stop& why) {
  if (why.cause != protocol::stop_cause::failed) return describe(why, protocol::member_kind::host);
  return describe(protocol::unpack<worker_failure>(why.failure));
}

/// What one host has seen of its job. It writes the events, and answers when the leader cannot. Any
/// thread may use it.
class job_record {
 public:
  using activity = time_split::activity;

  job_record(const run_options& options, std::string run_id, event_log& events)
      : options_{options}, run_id_{std::move(run_id)}, events_{events} {
    events_.add("agent-started", {{"run_id", event_text(run_id_)}});
  }

  /// `own` is empty for a spare.
  void round_started(const protocol::shared_proposal& list, const protocol::positions& own) {
    const std::lock_guard lock{mutex_};
    close_failed_round();
    if (!list_ || list_->id != list->id) ++rounds_;
    list_ = list;
    own_host_ = own.empty() ? "" : canonical_host(list->entries->items[own.front()].address);
    is_in_round_ = true;
    end_was_planned_ = false;
    waiting_.reset();
    time_.begin(own.empty() ? activity::running : activity::starting, clock::now());
    if (events_.is_written()) add_round_started();
  }

  void begin(activity next) {
    const std::lock_guard lock{mutex_};
    time_.begin(next, clock::now());
  }

  /// It goes on record only if `round_ended` does not follow with the cause, which may be another.
  void round_fails(const worker_failure& failure) {
    const std::lock_guard lock{mutex_};
    open_failure_ = failure;
  }

  void round_ended(const protocol::stop& why) {
    const std::lock_guard lock{mutex_};
    close_round(why);
  }

  /// `failure` is of a worker that had been told to stop. Returns what the job should know of both.
  std::string workers_stopped(const std::string& host, const std::string& killed,
                              const std::optional<worker_failure>& failure) {
    const std::lock_guard lock{mutex_};
    trouble_.clear();
    if (failure) {
      events_.add("worker-failed-to-stop", details_of(*failure));
      trouble_ = detail::describe(*failure);
    }
    if (!killed.empty()) {
      events_.add("workers-killed", {{"round", list_->id.number}, {"reason", event_text(killed)}});
      add_clause(trouble_, cat(host, " ", killed));
    }
    return trouble_;
  }

  bool end_was_planned() const {
    const std::lock_guard lock{mutex_};
    return end_was_planned_;
  }

  void job_stops() {
    const std::lock_guard lock{mutex_};
    has_ended_ = true;
  }

  void signal_came(int number, bool has_workers) {
    events_.add("signal", {{"signal", number}, {"had_workers", has_workers}});
  }

  /// An empty cause withdraws the last one.
  void notice_came(const std::string& cause, duration left) {
    if (cause.empty()) return events_.add("notice-withdrawn", {});
    events_.add("notice", {{"cause", event_text(cause)}, {"ends_in_ms", whole_milliseconds(left)}});
  }

  void job_is_silent(const worker_failure& hang) {
    events_.add("hang", details_of_hang(hang, false));
  }

  void host_set_aside(const protocol::host_set_aside& news) {
    const std::lock_guard lock{mutex_};
    events_.add("host-set-aside", {{"round", list_ ? list_->id.number : 0},
                                   {"host", event_text(news.host)},
                                   {"reason", event_text(news.why.text)}});
  }

  /// Of events that could not be written, once.
  std::optional<std::string> take_warning() { return events_.take_warning(); }

  void host_lost(const protocol::host_loss& news) {
    const std::lock_guard lock{mutex_};
    add_loss(news.what, news.is_spare);
  }

  void wait_goes_on(const protocol::status& told) {
    const std::lock_guard lock{mutex_};
    if (told.running_round == 0) waiting_ = told;
  }

  /// This host takes part in no further round. `cause` and `reason` are for one that runs.
  void leaves(std::string_view cause, const std::string& reason, bool ends_job) {
    const std::lock_guard lock{mutex_};
    close_failed_round();
    close_round(cause, reason);
    if (!std::exchange(is_leaving_, true)) left_because_ = reason;
    has_ended_ = has_ended_ || ends_job || (list_ && list_->facts.members == 1);
  }

  /// The round stays open until its cause is known.
  void job_fails(const worker_failure& failure) {
    const std::lock_guard lock{mutex_};
    if (is_in_round_ && !open_failure_) open_failure_ = failure;
    is_leaving_ = has_ended_ = true;
  }

  bool job_has_ended() const {
    const std::lock_guard lock{mutex_};
    return has_ended_;
  }

  /// Writes the last event; without `reason`, with that of `leaves`. Returns a line about the job's
  /// time if it has had several rounds.
  std::string agent_ends(std::optional<int> status, const std::string& reason) {
    const std::lock_guard lock{mutex_};
    close_failed_round();
    time_.begin(activity::meeting, clock::now());
    json_object details{{"status", nullptr},
                        {"reason", event_text(reason.empty() ? left_because_ : reason)},
                        {"rounds", rounds_}};
    if (status) details["status"] = *status;
    for (const time_split::share& each : time_.shares())
      details[cat(each.name, "_ms")] = whole_milliseconds(each.length);
    events_.add(has_ended_ ? "job-ended" : "agent-left", details);
    return rounds_ > 1 ? cat(rounds_, " rounds in ", time_.describe()) : "";
  }

  /// Adds what this host knows to its leader's view, or makes do without.
  agent_reply describe(std::optional<protocol::job_view> leaders) const {
    const std::lock_guard lock{mutex_};
    agent_reply reply;
    reply.view = leaders ? std::move(*leaders) : own_view();
    reply.view.coordinator = coordinator_of(reply.view);
    reply.run_id = run_id_;
    reply.max_restarts = options_.max_restarts;
    reply.last_failure = last_failure_;
    reply.last_end = last_end_;
    return reply;
  }

 private:
  protocol::contact coordinator_of(const protocol::job_view& view) const {
    return {options_.master_addr.empty() ? view.coordinator.host : options_.master_addr,
            options_.master_port.value_or(view.coordinator.port)};
  }

  protocol::job_view own_view() const {
    using protocol::job_phase;
    protocol::job_view view = list_ ? view_of_round(*list_) : protocol::job_view{};
    view.phase = time_.current() == activity::stopping ? job_phase::stopping
                 : is_leaving_                         ? job_phase::ending
                 : is_in_round_                        ? job_phase::running
                                                       : job_phase::meeting;
    if (view.phase == job_phase::running) view.running_for = clock::now() - time_.since();
    for (protocol::host_view& each : view.hosts) each.is_asker = each.address == own_host_;
    view.waiting = waiting_;
    if (!trouble_.empty()) view.troubles = {printable(trouble_)};
    return view;
  }

  void add_round_started() {
    const protocol::job_view view = view_of_round(*list_);
    std::uint32_t world_size = 0;
    boost::json::array ranks;
    for (const protocol::host_view& each : view.hosts) {
      for (const protocol::rank_range& range : each.ranks) world_size += range.count;
      if (each.address == own_host_) ranks = ranks_of(each);
    }
    const protocol::contact at = coordinator_of(view);
    events_.add("round-started",
                {{"round", view.round},
                 {"world_size", world_size},
                 {"hosts", view.hosts.size()},
                 {"role", own_host_.empty() ? "spare" : "member"},
                 {"ranks", ranks},
                 {"restarts", protocol::unpack<restart_count>(view.notes).used()},
                 {"max_restarts", options_.max_restarts},
                 {"coordinator", event_text(to_string(address{at.host, at.port}))}});
  }

  void add_loss(const protocol::stop& why, bool is_spare) {
    if (!events_.is_written()) return;
    std::string name = why.who.address;
    if (list_) {
      for (const protocol::entry& each : list_->entries->items) {
        if (canonical_host(each.address) == why.who.address) name = host_name_of(each);
      }
    }
    events_.add(why.cause == protocol::stop_cause::left ? "host-left" : "host-lost",
                {{"round", list_ ? list_->id.number : 0},
                 {"host", event_text(name)},
                 {"role", is_spare ? "spare" : "member"},
                 {"reason", event_text(reason_of(why))}});
  }

  void close_failed_round() {
    if (open_failure_)
      close_round({protocol::stop_cause::failed, {}, protocol::pack(*open_failure_)});
  }

  void close_round(const protocol::stop& why) {
    using protocol::stop_cause;
    if (!is_in_round_) return;
    if (why.cause == stop_cause::failed) {
      last_failure_ = protocol::unpack<worker_failure>(why.failure);
      if (last_failure_->kind == failure_kind::hang) {
        events_.add("hang", details_of_hang(*last_failure_, true));
      } else {
        events_.add("worker-failed", details_of(*last_failure_));
      }
    }
    if (why.cause == stop_cause::left || why.cause == stop_cause::gone ||
        why.cause == stop_cause::silent) {
      add_loss(why, false);
    }
    close_round(cause_of(why), reason_of(why));
  }

  void close_round(std::string_view cause, const std::string& reason) {
    open_failure_.reset();
    if (!std::exchange(is_in_round_, false)) return;
    end_was_planned_ = is_planned(cause);
    last_end_ = cat("round ", list_->id.number, ": ", reason);
    events_.add("round-ended",
                {{"round", list_->id.number}, {"cause", cause}, {"reason", event_text(reason)}});
    if (own_host_.empty()) time_.begin(activity::meeting, clock::now());
  }

  const run_options& options_;
  const std::string run_id_;
  event_log& events_;
  mutable std::mutex mutex_;
  time_split time_;
  protocol::shared_proposal list_;  // Of the last round.
  std::string own_host_;            // Empty for a spare.
  std::uint64_t rounds_ = 0;
  bool is_in_round_ = false;
  bool is_leaving_ = false;
  bool has_ended_ = false;
  bool end_was_planned_ = false;
  std::string trouble_;  // Of this host's last stop.
  std::optional<worker_failure> open_failure_;
  std::optional<worker_failure> last_failure_;
  std::string last_end_;
  std::string left_because_;
  std::optional<protocol::status> waiting_;
};

}  // namespace roster::detail
