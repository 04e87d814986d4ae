#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <map>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/run/detail/process/process_habits.hpp>
#include <roster/run/detail/process/process_view.hpp>

namespace roster::detail {

/// Brings the signal that ends a round to each of its processes, once and in turn.
///
/// The savers come first: the topmost programs that handle it, or for want of those a shell that
/// does. The wrappers above them are held by SIGSTOP, so that they neither clean up, nor pass the
/// signal on again, nor run their next command. When a saver has exited, its wrapper has its turn,
/// and so have its children, which are the reaper's by then.
class stop_delivery {
 public:
  /// Notes a worker that has started. Each has a session of its own.
  void add_worker(pid_t id) { sessions_.insert(id); }

  /// Stops the workers that still run. A later call signals those who have had their turn, unless
  /// they have had that signal. But Ctrl-C is passed on every time, as by a terminal.
  void stop(const std::vector<pid_t>& workers, int signal) {
    begin_pass();
    for (auto& [key, each] : told_) {
      if (each.got != 0 && (signal == SIGINT || (each.got & signal_bit(signal)) == 0))
        send(each, signal);
    }
    for (const pid_t id : workers) {
      if (!stopped_sessions_.insert(id).second) continue;
      if (const auto worker = view_process(id)) reach(*worker, signal, turn::saver);
    }
  }

  /// Notes that `top` and all below it have had the signal from elsewhere.
  void count_as_told(const process_view& top, int signal) {
    stopped_sessions_.insert(top.session);
    if (!has_had_turn(top)) told_[key_of(top)] = {top, turn::orphan, signal_bit(signal)};
    for (const process_view& child : children_of(top)) count_as_told(child, signal);
  }

  /// Lets the wrappers go whose savers have exited.
  void release_wrappers() {
    begin_pass();
    const auto is_due = [](const auto& entry) {
      return std::none_of(entry.second.awaited.begin(), entry.second.awaited.end(), is_living);
    };
    for (auto due = std::find_if(held_.begin(), held_.end(), is_due); due != held_.end();
         due = std::find_if(held_.begin(), held_.end(), is_due)) {
      const wrapper held = std::move(held_.extract(due).mapped());
      if (const auto now = view_again(held.process)) release(*now, held.signal);
    }
  }

  /// Those of the reaper's children that have yet to be told, and that no saver can need any more.
  std::vector<process_view> due_orphans(const std::vector<pid_t>& children) {
    std::vector<process_view> due;
    bool only_filters = true;
    for (const pid_t id : children) {
      const auto child = view_process(id);
      if (child && !has_had_turn(*child) && spare_if_filter(*child)) continue;
      only_filters = false;
      if (child && !has_had_turn(*child) && !may_be_needed(*child)) due.push_back(*child);
    }
    if (!only_filters) filters_spared_until_ = from_now(std::chrono::seconds{1});
    if (clock::now() >= filters_spared_until_) outputs_.clear();
    return due;
  }

  void stop_orphans(const std::vector<process_view>& orphans) {
    begin_pass();
    for (const process_view& each : orphans) reach(each, SIGTERM, turn::orphan);
  }

  /// Whether a session is that of a worker that was stopped, and has not ended by itself.
  bool has_stopped(pid_t session) const { return stopped_sessions_.count(session) != 0; }

  /// Who has been told and is still there. An orphan that ignores the signal is left out while
  /// there are others, as it may be waiting to clean up after them, like Python's resource_tracker.
  std::vector<process_view> overdue() const {
    std::vector<process_view> stubborn;
    std::vector<process_view> helpers;
    for (const auto& [key, each] : told_) {
      const auto now = view_again(each.process);
      if (!now) continue;
      (each.when == turn::orphan && now->ignores(SIGTERM) ? helpers : stubborn).push_back(*now);
    }
    return stubborn.empty() ? helpers : stubborn;
  }

 private:
  enum class turn : unsigned char { saver, wrapper, orphan };
  using process_key = std::pair<pid_t, std::uint64_t>;

  struct recipient {
    process_view process;
    turn when = turn::saver;
    std::uint64_t got = 0;  // No signal, if it is left to a shell's trap.
  };

  struct wrapper {
    process_view process;
    int signal;
    std::vector<process_view> awaited;
  };

  static process_key key_of(const process_view& process) { return {process.id, process.started}; }

  // A shell makes its background jobs ignore Ctrl-C, and bash itself ignores SIGQUIT. A program
  // that saves on SIGTERM must not die of a hang-up.
  static int signal_for(const process_view& process, int signal) {
    const bool knows_only_term = !process.catches(signal) && process.catches(SIGTERM);
    return process.ignores(signal) || knows_only_term ? SIGTERM : signal;
  }

  static bool saves(const process_view& program, int signal) {
    return handles(program, signal_for(program, signal));
  }

  // Whether a process, or one that it wraps, does more with the signal than die.
  static bool leads_to_saver(const process_view& process, int signal) {
    const process_kind kind = kind_of(process);
    if (kind == process_kind::program && saves(process, signal)) return true;
    if (kind == process_kind::shell && process.catches(signal_for(process, signal))) return true;
    return !wrapped_by(process, signal).empty();
  }

  // The children that come before their parent.
  static std::vector<process_view> wrapped_by(const process_view& parent, int signal) {
    const process_kind kind = kind_of(parent);
    const bool has_trap = kind == process_kind::shell && traps(parent, signal_for(parent, signal));
    std::vector<process_view> wrapped;
    for (const process_view& child : children_of(parent)) {
      // A data loader catches SIGTERM even if the program that forked it does not.
      if (kind == process_kind::program && command_of(child) == command_of(parent)) continue;
      const bool is_left_to_trap =
          has_trap && kind_of(child) == process_kind::program && !saves(child, signal) &&
          (is_in_background(child, parent) || translates(parent, signal, child));
      if (is_left_to_trap) continue;
      if (kind == process_kind::runner || leads_to_saver(child, signal)) wrapped.push_back(child);
    }
    return wrapped;
  }

  static void send(recipient& to, int signal) {
    to.got |= signal_bit(signal);
    signal_process(to.process, signal);
    signal_process(to.process, SIGCONT);
  }

  bool has_had_turn(const process_view& process) const {
    return told_.count(key_of(process)) != 0 || held_.count(key_of(process)) != 0;
  }

  // A daemon could be any worker's.
  bool may_be_needed(const process_view& orphan) const {
    const bool is_daemon = sessions_.count(orphan.session) == 0;
    return std::any_of(told_.begin(), told_.end(), [&](const auto& entry) {
      const recipient& each = entry.second;
      return each.when == turn::saver && (is_daemon || each.process.session == orphan.session) &&
             is_living(each.process);
    });
  }

  void keep_output_of(const process_view& process) {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
      if (const ino_t pipe = pipe_of(process, stream)) outputs_.insert(pipe);
    }
  }

  // What reads a saver's output, like `tee`, ends by itself once it has passed on the last lines.
  bool spare_if_filter(const process_view& process) {
    if (outputs_.count(pipe_of(process, STDIN_FILENO)) == 0) return false;
    keep_output_of(process);
    return true;
  }

  // The waits of one pass share a limit, since the reaper has a deadline to keep.
  void begin_pass() { patient_until_ = from_now(std::chrono::milliseconds{100}); }

  template <class Condition>
  process_view await(process_view process, Condition holds) const {
    while (const auto now = view_again(process)) {
      process = *now;
      if (holds(process) || clock::now() >= patient_until_) break;
      std::this_thread::sleep_for(std::chrono::microseconds{200});
    }
    return process;
  }

  void reach(process_view process, int signal, turn when) {
    if (has_had_turn(process)) return;
    // A shell's fork that is about to become a program would lose the signal to the shell's trap.
    process = await(process, [](const process_view& now) {
      return (now.state != 'R' && now.state != 'D') || kind_of(now) != process_kind::shell;
    });
    if (kind_of(process) == process_kind::program &&
        (saves(process, signal) || wrapped_by(process, signal).empty())) {
      return tell(process, signal_for(process, signal), when);
    }
    // Once it stands still, it starts no child that would be overlooked.
    signal_process(process, SIGSTOP);
    process = await(process, [](const process_view& now) { return now.state == 'T'; });
    const bool is_saver = kind_of(process) == process_kind::program && saves(process, signal);
    const auto wrapped = is_saver ? std::vector<process_view>{} : wrapped_by(process, signal);
    if (wrapped.empty()) return tell(process, signal_for(process, signal), when);
    held_[key_of(process)] = {process, signal, wrapped};
    for (const process_view& each : wrapped) reach(each, signal, when);
    // A launcher that passes its child's output on would hold up the save.
    const auto is_read = [&](const process_view& each) { return may_write_to(process, each); };
    if (kind_of(process) != process_kind::shell &&
        std::any_of(wrapped.begin(), wrapped.end(), is_read))
      signal_process(process, SIGCONT);
    // A server in the background must not keep a program without a handler running.
    const auto is_aside = [&](const process_view& each) { return is_in_background(each, process); };
    if (kind_of(process) == process_kind::shell &&
        std::all_of(wrapped.begin(), wrapped.end(), is_aside)) {
      reach_foreground(process, signal, when);
    }
  }

  void release(const process_view& held, int signal) {
    if (kind_of(held) == process_kind::runner) {
      told_[key_of(held)] = {held, turn::wrapper};
      return signal_process(held, SIGCONT);
    }
    // bash goes on with its script after a Ctrl-C that the command has handled.
    const bool would_go_on = signal == SIGINT && !traps(held, SIGINT);
    tell(held, would_go_on ? SIGTERM : signal_for(held, signal), turn::wrapper);
  }

  void tell(const process_view& process, int signal, turn when) {
    if (kind_of(process) == process_kind::shell) {
      reach_foreground(process, signal, when);
    } else if (handles(process, signal)) {
      keep_output_of(process);
    }
    send(told_[key_of(process)] = {process, when}, signal);
  }

  // A shell runs no trap until the command in its foreground has ended.
  void reach_foreground(const process_view& shell, int signal, turn when) {
    if (shell.catches(signal)) keep_output_of(shell);
    for (const process_view& child : children_of(shell)) {
      if (has_had_turn(child)) continue;
      if (translates(shell, signal, child)) {
        told_[key_of(child)] = {child, when == turn::orphan ? when : turn::saver};
        keep_output_of(child);
      } else if (!is_in_background(child, shell) && !spare_if_filter(child)) {
        reach(child, signal, when);
      }
    }
  }

  std::set<pid_t> sessions_;
  std::set<pid_t> stopped_sessions_;
  std::map<process_key, recipient> told_;
  std::map<process_key, wrapper> held_;
  std::set<ino_t> outputs_;  // The pipes to which savers write.
  clock::time_point filters_spared_until_ = clock::time_point::max();
  clock::time_point patient_until_;
};

}  // namespace roster::detail
