#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <roster/run/detail/agent/job_reporter.hpp>
#include <roster/run/detail/preload/waiting_interpreter.hpp>
#include <roster/run/detail/process/worker_group.hpp>

namespace roster::detail {

/// Keeps an interpreter waiting for each of a host's workers, with `run_options::preload` imported.
/// Each is a new process and is used once, since forks would share their random state.
class preloader {
 public:
  preloader(const os::command& wanted, const run_options& options, worker_group& workers,
            job_reporter& reporter, const context& ctx)
      : wanted_{wanted}, options_{options}, group_{workers}, reporter_{reporter}, ctx_{ctx} {}

  /// Prepares for a later round with workers like these, once those of this round are under way.
  void expect(const std::vector<worker_plan>& workers) {
    if (options_.preload.empty()) return;
    expected_.clear();
    for (const worker_plan& each : workers) expected_.push_back(waiting_plan_of(each, wanted_));
    due_ = std::min(due_, from_now(std::chrono::seconds{1}));
  }

  void stand_by(const protocol::proposal& running) {
    if (options_.preload.empty() || !expected_.empty()) return;
    if (const auto workers = likely_workers(running, wanted_, options_, ctx_)) expect(*workers);
  }

  /// The interpreters that have taken these workers' variables. The others must start cold.
  held_workers hand_over(const std::vector<worker_plan>& workers) {
    if (expected_.empty()) return {};
    const auto until = from_now(longest_check);
    std::vector<std::string> obstacles;
    for (std::size_t i = 0; i < workers.size(); ++i) {
      obstacles.push_back(obstacle_for(workers, i));
      if (obstacles[i].empty()) waiting_.at(i).offer(workers[i], until);
    }
    held_workers warm;
    std::map<std::string, std::size_t> cold;
    for (std::size_t i = 0; i < workers.size(); ++i) {
      if (!obstacles[i].empty()) {
        ++cold[obstacles[i]];
      } else if (waiting_.at(i).accepts(until)) {
        warm.emplace(i, std::move(waiting_.extract(i).mapped().process()));
      } else {
        ++cold[waiting_.at(i).fault()];
        drop(i);
      }
    }
    for (const auto& [why, count] : cold) {
      reporter_.say(announcement::repeatable_warning,
                    cat(count, count == 1 ? " worker starts" : " workers start",
                        " cold, because the waiting interpreter ", why));
    }
    return warm;
  }

  void tick() {
    if (clock::now() >= due_) start_missing();
    for (auto& [number, each] : waiting_) {
      if (!each.fault().empty()) continue;
      const bool was_ready = each.is_ready();
      each.listen();
      if (!each.fault().empty()) warn_of(each.fault());
      if (!was_ready && each.is_ready() && all_are_ready())
        ctx_.log(log_level::debug, "the waiting interpreters are ready");
    }
  }

  time_point next_tick() const { return due_; }

  /// One is readable when `tick` has news.
  std::vector<int> channels() const {
    std::vector<int> all;
    all.reserve(waiting_.size());
    for (const auto& each : waiting_) all.push_back(each.second.channel());
    return all;
  }

 private:
  // An interpreter looks at the file of each of its modules, perhaps over a network.
  static constexpr std::chrono::seconds longest_check{5};

  std::string obstacle_for(const std::vector<worker_plan>& workers, std::size_t number) {
    const auto found = waiting_.find(number);
    if (found == waiting_.end())
      return number < expected_.size() ? "is not ready yet" : "was prepared for fewer workers";
    waiting_interpreter& one = found->second;
    one.listen();
    if (!one.fault().empty()) return one.fault();
    if (!one.plan().suits(waiting_plan_of(workers[number], wanted_))) {
      drop(number);
      return "was prepared for other workers";
    }
    if (!(one.process().streams == choose_streams(number, workers.size()))) {
      drop(number);
      return "was prepared with other standard streams";
    }
    // It goes on importing, for the round after.
    return one.is_ready() ? "" : "is not ready yet";
  }

  void start_missing() {
    due_ = protocol::never;
    while (!waiting_.empty() && waiting_.rbegin()->first >= expected_.size())
      drop(waiting_.rbegin()->first);
    for (std::size_t i = 0; i < expected_.size(); ++i) {
      const auto old = waiting_.find(i);
      if (old != waiting_.end() && old->second.fault().empty()) continue;
      if (old != waiting_.end()) drop(i);
      const worker_plan starter = starter_of(expected_[i], options_.preload);
      waiting_interpreter started{expected_[i],
                                  group_.hold(starter, choose_streams(i, expected_.size()))};
      if (!started.fault().empty()) warn_of(started.fault());
      waiting_.emplace(i, std::move(started));
    }
  }

  void drop(std::size_t number) { group_.drop(waiting_.extract(number).mapped().process()); }

  bool all_are_ready() const {
    const auto is_ready = [](const auto& each) { return each.second.is_ready(); };
    return std::all_of(waiting_.begin(), waiting_.end(), is_ready);
  }

  // Now, so that a mistake does not stay hidden until the first restart.
  void warn_of(const std::string& fault) {
    if (std::exchange(last_fault_, fault) == fault) return;
    ctx_.log(log_level::warning,
             cat(option_name{"run_options::preload"}, ": the waiting interpreter ", fault));
  }

  const os::command& wanted_;
  const run_options& options_;
  worker_group& group_;
  job_reporter& reporter_;
  const context& ctx_;
  std::vector<waiting_plan> expected_;
  std::map<std::size_t, waiting_interpreter> waiting_;  // By the worker's number.
  time_point due_ = protocol::never;
  std::string last_fault_;
};

}  // namespace roster::detail
