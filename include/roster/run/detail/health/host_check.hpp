#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include <roster/detail/duration_text.hpp>
#include <roster/os/detail/quiet_thread.hpp>
#include <roster/run/detail/devices/gpu_count.hpp>
#include <roster/run/detail/output/last_lines.hpp>
#include <roster/run/run_options.hpp>

namespace roster::detail {

/// Why the user's check fails on this host; empty if it passes.
inline std::string fault_by_check(const run_options& options, const os::command& wanted,
                                  const context& ctx) {
  // It has a process group of its own, in which nothing may be left.
  constexpr const char* script =
      R"(/bin/sh -c "$1"; status=$?; trap '' TERM; kill 0; exit $status)";
  const auto ran = os::run({"/bin/sh", {"-c", script, "sh", options.check}, wanted.environment},
                           ctx.with_timeout(options.check_timeout));
  if (!ran && ran.error().code() == errc::timeout)
    return "its check did not end within " + in_words(options.check_timeout);
  if (!ran) return "its check could not start: " + ran.error().message();
  if (ran->ok()) return {};
  const std::string lines = last_lines_in(trim(ran->err).empty() ? ran->out : ran->err);
  return printable(cat("its check ", ran->ending(), lines.empty() ? "" : ": ",
                       lines.substr(lines.rfind('\n') + 1)));
}

/// What would make a round fail on a spare; empty if nothing shows. `gpus` is the most that it has
/// had, and `root` stands for `/`.
inline std::string fault_of_spare(const os::command& wanted, std::int32_t& gpus,
                                  const std::string& root, const context& ctx) {
  const auto path = find_program(wanted.program, ctx);
  if (!path) return path.error().message();
  if (::access(path->c_str(), X_OK) != 0) return system_failure("run", *path).message();
  const std::int32_t found = count_gpus_under(root, ctx).value_or(0);
  gpus = std::max(gpus, found);
  return found < gpus ? cat("it can use only ", found, " of its ", gpus, " GPUs") : "";
}

/// Checks this host on a thread of its own: before each round, and now and then while it is a spare
/// or has a fault. One thread at a time may use it.
class host_check {
 public:
  /// It is called on that thread. The ticket is that of `check_now`, or 0.
  using handler = std::function<void(std::uint64_t ticket, const std::string& fault)>;

  host_check(const run_options& options, const os::command& wanted, const context& ctx,
             handler on_result)
      : options_{options}, wanted_{wanted}, ctx_{ctx}, on_result_{std::move(on_result)} {}

  host_check(const host_check&) = delete;
  host_check& operator=(const host_check&) = delete;

  ~host_check() {
    if (!thread_.joinable()) return;
    change([this] {
      is_closing_ = true;
      running_.cancel();
    });
    thread_.join();
  }

  /// A check that is under way began too early to count.
  void check_now(std::uint64_t ticket) {
    change([&] {
      running_.cancel();
      ticket_ = ticket;
      due_ = clock::now();
      pause_ = first_pause;
    });
  }

  void becomes_spare() {
    change([this] {
      if (std::exchange(is_spare_, true)) return;
      // The user's check has only just run.
      due_ = std::min(due_, options_.check.empty() ? clock::now() : from_now(first_pause));
    });
  }

  /// No check may compete with the workers.
  void becomes_member() {
    if (!thread_.joinable()) return;
    change([this] {
      running_.cancel();
      is_spare_ = false;
      due_ = time_point::max();
    });
  }

 private:
  static constexpr std::chrono::seconds first_pause{2};
  static constexpr std::chrono::seconds longest_pause{60};

  template <class Change>
  void change(Change apply) {
    if (!thread_.joinable()) thread_ = start_quiet_thread([this] { serve(); });
    const std::lock_guard lock{mutex_};
    apply();
    changed_.notify_one();
  }

  void serve() {
    std::unique_lock lock{mutex_};
    while (!is_closing_) {
      if (clock::now() < due_) {
        changed_.wait_until(lock, std::min(due_, from_now(std::chrono::hours{1})));
        continue;
      }
      due_ = time_point::max();
      running_ = cancellation{};
      const context ctx = ctx_.with_cancellation(running_);
      const std::uint64_t ticket = std::exchange(ticket_, 0);
      const bool is_spare = is_spare_;
      lock.unlock();
      const std::string fault = find_fault(is_spare, ctx);
      lock.lock();
      if (!ctx.may_continue()) continue;
      on_result_(ticket, fault);
      if (fault.empty() != std::exchange(has_passed_, fault.empty())) pause_ = first_pause;
      if (is_spare_ || !has_passed_) due_ = from_now(pause_);
      pause_ = std::min<duration>(2 * pause_, longest_pause);
    }
  }

  std::string find_fault(bool is_spare, const context& ctx) {
    std::string fault;
    if (is_spare)
      fault = fault_of_spare(wanted_, gpus_, "", ctx.with_timeout(options_.check_timeout));
    if (fault.empty() && !options_.check.empty()) fault = fault_by_check(options_, wanted_, ctx);
    return fault;
  }

  const run_options& options_;
  const os::command& wanted_;
  const context ctx_;
  const handler on_result_;
  std::int32_t gpus_ = options_.gpus;
  std::mutex mutex_;
  std::condition_variable changed_;
  cancellation running_;
  std::uint64_t ticket_ = 0;
  time_point due_ = time_point::max();
  duration pause_ = first_pause;
  bool is_spare_ = false;
  bool has_passed_ = true;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace roster::detail
