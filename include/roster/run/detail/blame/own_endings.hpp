#pragma once

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <roster/run/detail/blame/error_files.hpp>
#include <roster/run/detail/blame/find_cause.hpp>
#include <roster/run/detail/blame/memory_kills.hpp>
#include <roster/run/detail/process/worker_group.hpp>
#include <roster/run/run_options.hpp>

namespace roster::detail {

/// Reads how this host's workers end, and decides when a failure is to be reported.
class own_endings {
 public:
  own_endings(const run_options& options, worker_group& workers,
              memory_kills kills = memory_kills{})
      : options_{options}, group_{workers}, kills_{std::move(kills)} {}

  void round_begins(std::uint64_t round, std::string host) {
    round_ = round;
    found_ = {std::move(host)};
    read_ = 0;
    has_workers_ = false;
    reports_at_ = time_point::max();
  }

  /// Gives each worker its TORCHELASTIC_ERROR_FILE.
  void workers_start(std::vector<worker_plan>& plans) {
    empty_scratch_folder(group_.scratch_folder());
    error_files_.clear();
    for (worker_plan& each : plans) {
      error_files_.push_back(each.ranked ? new_error_file(group_.scratch_folder()) : "");
      if (each.ranked)
        each.command.environment.emplace_back("TORCHELASTIC_ERROR_FILE", error_files_.back());
    }
    kills_before_ = kills_.count();
    has_workers_ = true;
  }

  /// Whether a worker has failed by itself.
  bool has_failure() {
    read_new_endings();
    return found_.likeliest.has_value();
  }

  /// The failure to report now, if any. A victim's is held back for a while, since the signal to
  /// stop would keep a rank that is slow to exit from ever showing its error.
  std::optional<worker_failure> due_failure(bool is_only_host) {
    if (!has_failure()) return std::nullopt;
    const auto& workers = group_.workers();
    const auto runs = [](const started_worker& each) { return each.running; };
    const bool all_have_ended = is_only_host && std::none_of(workers.begin(), workers.end(), runs);
    reports_at_ = std::min(reports_at_, from_now(std::min<duration>(longest_hold, options_.grace)));
    const bool is_held = found_.likeliest->kind == failure_kind::lost_peer && !all_have_ended;
    return is_held && clock::now() < reports_at_ ? std::nullopt : found_.likeliest;
  }

  /// When `due_failure` may have another answer.
  time_point next_tick() const { return reports_at_; }

  /// Before the signal to stop, after which an error may only be the worker's answer to that.
  void look_at_survivors() {
    read_new_endings();
    for (std::size_t i = 0; has_workers_ && i < group_.workers().size(); ++i) {
      const started_worker& each = group_.workers()[i];
      if (!each.ranked) continue;
      if (each.running) look_at_survivor(i);
      if (each.has_succeeded) found_.finished.push_back(each.rank());
    }
  }

  /// One with a status that is never to be retried.
  std::optional<worker_failure> fatal_failure() {
    return has_failure() && found_.likeliest->is_final ? found_.likeliest : std::nullopt;
  }

  host_endings all() {
    read_new_endings();
    return found_;
  }

  worker_failure failure_of(const failed_worker& failed) const {
    std::string text = read_error_file(error_files_[failed.number]);
    if (text.empty()) text = with_short_dump(stream_with_error(failed.output).text);
    worker_failure failure = stamped({cat(failed.ranked ? "rank " : "", failed.label), "",
                                      failed.signal != 0 ? 128 + failed.signal : failed.status,
                                      os::process_outcome{failed.status, failed.signal}.ending(),
                                      last_lines_in(text), false, parse_index(failed.label)});
    failure.kind = kind_by_text(text, failure.status);
    refine(failure, failed.signal != 0 ? failed.signal : failed.status - 128);
    return failure;
  }

  /// With this host, the round and the time.
  worker_failure stamped(worker_failure failure) const {
    if (failure.kind != failure_kind::hang) failure.host = found_.host;
    failure.round = round_;
    failure.time = static_cast<std::uint64_t>(std::time(nullptr));
    return failure;
  }

 private:
  static constexpr std::chrono::seconds longest_hold{10};

  // `signal` is also one that a shell has given as its status.
  void refine(worker_failure& failure, int signal) const {
    const bool lacks_memory = kills_.count() > kills_before_;
    if (signal == SIGKILL && lacks_memory) {
      failure.kind = failure_kind::memory;
      failure.ending = "was killed by the kernel for lack of memory";
      failure.last_lines.clear();
    } else if (signal == SIGKILL ||
               (signal > 0 && signal < NSIG && failure.kind == failure_kind::error)) {
      failure.kind = failure_kind::signal;
    } else if (failure.kind == failure_kind::lost_peer) {
      failure.ending += " after losing touch with a peer";
    } else if (lacks_memory) {
      failure.ending += ", and the kernel has killed a process there for lack of memory";
    }
    failure.is_final = has_fatal_status(failure, options_.fatal_statuses);
  }

  void read_new_endings() {
    while (has_workers_ && read_ < group_.failures().size())
      add(failure_of(group_.failures()[read_++]));
  }

  void add(worker_failure failure) {
    if (failure.rank) {
      // It may have ended just as it was looked at.
      for (auto* ranks : {&found_.survivors, &found_.victims, &found_.failed})
        ranks->erase(std::remove(ranks->begin(), ranks->end(), *failure.rank), ranks->end());
      (failure.kind == failure_kind::lost_peer ? found_.victims : found_.failed)
          .push_back(*failure.rank);
    }
    if (!found_.likeliest || weight_of(failure) > weight_of(*found_.likeliest))
      found_.likeliest = std::move(failure);
  }

  void look_at_survivor(std::size_t number) {
    const std::int32_t rank = group_.workers()[number].rank();
    const last_output output = group_.output_of(number);
    const stream_end& stream = stream_with_error(output);
    // A worker that has been quiet for long, or has gone on printing, has lived through its error.
    const bool is_fresh =
        clock::now() < after(stream.written_at, 3 * longest_hold) &&
        output.out.written_at < after(stream.written_at, std::chrono::milliseconds{250});
    std::string text = read_error_file(error_files_[number]);
    const bool is_recorded = !text.empty();
    if (!is_recorded && is_fresh) text = stream.text;
    const python_error raised = last_python_error(text);
    if (kind_by_text(text, 0) == failure_kind::lost_peer) return found_.victims.push_back(rank);
    if (!is_recorded && (raised.root.empty() || raised.lines_after > 3))
      return found_.survivors.push_back(rank);
    // The status is that which Python would have given.
    worker_failure failure =
        stamped({cat("rank ", rank), "", 1, "raised an error, and had yet to exit",
                 last_lines_in(text), false, rank});
    failure.kind = failure_kind::slow_exit;
    add(std::move(failure));
  }

  const run_options& options_;
  worker_group& group_;
  const memory_kills kills_;
  std::int32_t kills_before_ = 0;
  std::vector<std::string> error_files_;  // By the worker's number.
  std::uint64_t round_ = 0;
  bool has_workers_ = false;
  std::size_t read_ = 0;  // Of the group's failures.
  host_endings found_;
  time_point reports_at_ = time_point::max();
};

}  // namespace roster::detail
