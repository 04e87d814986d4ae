#pragma once

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <optional>
#include <utility>
#include <vector>

#include <roster/run/detail/health/python_stack.hpp>
#include <roster/run/detail/health/rank_states.hpp>
#include <roster/run/detail/process/worker_group.hpp>

namespace roster::detail {

/// Ends the Pythons of a hung round so that their fault handlers print their stacks. All hosts
/// `freeze` before any may `abort`, or ranks that wait would unwind when the first one dies.
class stack_dump {
 public:
  /// Their wrappers are stopped too, so that none goes on to its next command. One that may have to
  /// pass the dump on is not.
  void freeze(std::vector<watched_rank> ranks) {
    ranks_ = std::move(ranks);
    for_each_process([](const process_view& each) { signal_process(each, SIGSTOP); });
    is_frozen_ = true;
  }

  bool is_frozen() const { return is_frozen_; }

  /// The round ends for another reason after all.
  void thaw() {
    if (std::exchange(is_frozen_, false))
      for_each_process([](const process_view& each) { signal_process(each, SIGCONT); });
  }

  /// The wrappers stay stopped until the reaper has their turn.
  void abort() {
    if (!std::exchange(is_frozen_, false)) ranks_.clear();
    gives_up_at_ = from_now(std::chrono::seconds{1});
    for (const watched_rank& each : ranks_) {
      if (!can_dump(each) || !is_living(each.python.front())) continue;
      const pid_t id = each.python.front().id;
      forbid_core(id);
      // To the main thread, which would otherwise run on while another prints its stack.
      ::syscall(SYS_tgkill, id, id, SIGABRT);
      signal_process(each.python.front(), SIGCONT);
    }
  }

  /// After `abort`: the ranks with their stacks, once all have been printed or the time is up.
  std::optional<rank_groups> collect(worker_group& workers) {
    const auto is_dumping = [](const watched_rank& each) {
      return can_dump(each) && is_living(each.python.front());
    };
    const bool have_died = std::none_of(ranks_.begin(), ranks_.end(), is_dumping);
    if (!have_died && clock::now() < gives_up_at_) return std::nullopt;
    // A `tee` may have yet to pass a dump on.
    gives_up_at_ = std::min(gives_up_at_, from_now(std::chrono::milliseconds{200}));
    std::vector<watched_rank> found = ranks_;
    for (watched_rank& each : found) {
      if (!can_dump(each)) continue;
      const last_output output = workers.output_of(each.worker);
      python_stack stack = parse_fault_dump(output.err.text);
      if (stack.empty()) stack = parse_fault_dump(output.out.text);
      if (stack.empty() && clock::now() < gives_up_at_) return std::nullopt;
      add_stack(each.seen, stack);
    }
    return groups_of(found);
  }

 private:
  static bool can_dump(const watched_rank& rank) {
    return !rank.python.empty() && rank.python.front().catches(SIGABRT);
  }

  // A limit of one byte also keeps the kernel from piping a core to a program, which 0 does not.
  static void forbid_core(pid_t id) {
    rlimit limit{};
    if (::prlimit(id, RLIMIT_CORE, nullptr, &limit) != 0) return;
    limit.rlim_cur = std::min<rlim_t>(1, limit.rlim_max);
    ::prlimit(id, RLIMIT_CORE, &limit, nullptr);
  }

  template <class Visit>
  void for_each_process(Visit visit) const {
    for (const watched_rank& rank : ranks_) {
      if (!can_dump(rank)) continue;
      for (const process_view& each : rank.python) {
        if (&each == rank.python.data() || !may_write_to(each, rank.python.front()) ||
            kind_of(each) == process_kind::shell)
          visit(each);
      }
    }
  }

  std::vector<watched_rank> ranks_;
  bool is_frozen_ = false;
  time_point gives_up_at_;
};

}  // namespace roster::detail
