#pragma once

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <roster/os/detail/child.hpp>
#include <roster/run/detail/process/deadline_timer.hpp>
#include <roster/run/detail/process/descendants.hpp>
#include <roster/run/detail/process/own_children.hpp>
#include <roster/run/detail/process/reaper_link.hpp>

namespace roster::detail {

/// The work of the process that is the workers' parent, and that inherits whatever they leave
/// behind. That process has one thread, with all signals blocked.
class reaper {
 public:
  reaper(descriptor socket, const deadline_timer& deadline, clock::duration grace)
      : link_{std::move(socket)}, deadline_{deadline}, grace_{grace} {}

  /// The last that the agent has left.
  const std::string& last_words() const { return last_words_; }

  /// Serves the agent until that hangs up or dies, and then kills every descendant.
  void serve() {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    const descriptor deaths{::signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC)};
    if (!deaths) return;
    link_.send({type::ready});
    while (link_.open()) {
      const int timer = is_under_deadline() ? deadline_.reader().get() : -1;
      pollfd ready[] = {link_.wanted(), {deaths.get(), POLLIN, 0}, {timer, POLLIN, 0}};
      poll_until(ready, std::size(ready),
                 std::min({grace_ends_at(), look_again_at_, announce_at_}));
      signalfd_siginfo unused{};
      if (::read(deaths.get(), &unused, sizeof unused) > 0) reap();
      if (deadline_.has_passed()) reap();
      if (deadline_.has_passed() && is_under_deadline()) expire();
      link_.exchange();
      while (const auto message = link_.next()) {
        if (message->kind == type::start) start(*message);
        if (message->kind == type::stop) stop(message->signal);
        if (message->kind == type::pass_on) pass_on(message->signal);
        if (message->kind == type::finish) finish();
        if (message->kind == type::pause) paused_at_ = clock::now();
        if (message->kind == type::resume) resume();
        if (message->kind == type::last_words) last_words_ = message->reason;
      }
      if (clock::now() >= grace_ends_at()) end_grace();
      if (clock::now() >= announce_at_) announce_wait();
      if (has_expired_) kill_children();
      if (stop_signal_ != 0) go_on_stopping();
    }
    kill_children();
    workers_.clear();
    kill_descendants();
  }

 private:
  using type = reaper_message::type;

  struct worker {
    std::int32_t number;
    child process;
  };

  bool is_under_deadline() const { return !has_expired_ && stop_signal_ != SIGKILL && has_child(); }

  // The round lasts until the agent says `stop`, or a `start` on its way could open another.
  void expire() {
    has_expired_ = true;
    kill_children();
    link_.send({type::expired});
  }

  void start(const reaper_message& request) {
    in_round_ = true;
    const auto streams = link_.take_streams();
    if (!has_expired_ && deadline_.has_passed()) expire();
    auto process = spawn(request.plan, streams);
    if (!process) {
      const error& cause = process.error();
      return link_.send({type::refused, request.worker, static_cast<std::int32_t>(cause.code()), 0,
                         cause.message()});
    }
    const pid_t id = process->id();
    workers_.emplace(id, worker{request.worker, std::move(*process)});
    link_.send({type::started, request.worker});
  }

  result<child> spawn(const worker_plan& wanted, const std::vector<descriptor>& streams) const {
    if (has_expired_) return fail(errc::timeout, "the deadline has passed");
    if (streams.size() != 3) return system_failure("run", wanted.command.program, EMFILE);
    child_plan plan{{streams[0].get(), streams[1].get(), streams[2].get()}};
    plan.own_session = true;
    plan.unset = wanted.unset;
    // A lifeline takes two descriptors, and the limit on those must stay what workers are to
    // inherit. It matters only if the guard and the reaper die together, so with many workers it is
    // left out.
    plan.detached = static_cast<long>(2 * workers_.size() + 64) > ::sysconf(_SC_OPEN_MAX);
    return child::start(wanted.command, plan, {});
  }

  void reap() {
    while (const pid_t id = ended_child()) {
      const auto found = workers_.find(id);
      if (found == workers_.end()) {
        ::waitpid(id, nullptr, 0);
        continue;
      }
      const auto ending =
          found->second.process.ending().value_or({}).value_or(os::process_outcome{-1});
      const type how = stop_signal_ != 0 || has_expired_ ? type::stopped : type::ended;
      link_.send({how, found->second.number, ending.status, ending.signal});
      workers_.erase(found);
      if (ending.status == 0 && stop_signal_ == 0) has_success_ = true;
      // A script's `tee` ends by itself in a moment, and has the script's last lines to write
      // first.
      if (stop_signal_ == 0 && ending.signal == 0) {
        spare_orphans_until_ = from_now(std::chrono::milliseconds{100});
      }
    }
  }

  void stop(int signal) {
    // The request may have crossed the news that the round is over.
    if (!in_round_ || stop_signal_ == SIGKILL) return;
    lingering_ = false;
    reap();  // Whoever has ended by now has done so by itself.
    // Several causes may each end a round. Ctrl-C is passed on every time, as by a terminal.
    if (signal == SIGTERM && stop_signal_ == SIGTERM) return;
    stop_signal_ = signal;
    kill_at_ = signal == SIGKILL ? clock::time_point::max() : std::min(kill_at_, from_now(grace_));
    told_.clear();
    for (const auto& each : workers_) tell(-each.first, signal);
  }

  void pass_on(int signal) const {
    for (const auto& each : workers_) ::kill(each.first, signal);
  }

  // An upload that a worker has left running in the background may be the job's result.
  void finish() {
    if (!in_round_ || stop_signal_ != 0) return;
    stop(SIGTERM);
    lingering_ = true;
    announce_at_ = from_now(std::chrono::seconds{1});
  }

  void resume() {
    if (paused_at_) kill_at_ = after(kill_at_, clock::now() - *paused_at_);
    paused_at_.reset();
  }

  clock::time_point grace_ends_at() const {
    return paused_at_ ? clock::time_point::max() : kill_at_;
  }

  void announce_wait() {
    announce_at_ = clock::time_point::max();
    if (!lingering_) return;
    const std::string names = names_of(living_descendants());
    if (!names.empty()) link_.send({type::awaited, 0, 0, 0, names});
  }

  void end_grace() {
    if (!std::exchange(lingering_, false)) {
      report(SIGKILL, living_descendants());
      return stop(SIGKILL);
    }
    // What was left behind has had no signal yet, so SIGTERM and a grace of its own come next.
    kill_at_ = after(std::max(clock::now(), spare_orphans_until_), grace_);
    if (workers_.empty()) return;
    std::vector<descendant> stubborn;
    for (const descendant& each : living_descendants()) {
      if (workers_.count(::getpgid(each.id)) != 0) stubborn.push_back(each);
    }
    report(SIGKILL, stubborn);
    for (const auto& each : workers_) ::kill(-each.first, SIGKILL);
  }

  // Each death may have left orphans, which get the same signal and the rest of the grace.
  void go_on_stopping() {
    look_again_at_ = clock::time_point::max();
    if (!has_child()) {
      in_round_ = has_success_ = has_expired_ = lingering_ = false;
      named_.clear();
      stop_signal_ = 0;
      kill_at_ = clock::time_point::max();
      return link_.send({type::cleared});
    }
    if (stop_signal_ == SIGKILL) return kill_children();
    if (lingering_ || has_expired_) return;
    if (clock::now() < spare_orphans_until_) {
      look_again_at_ = spare_orphans_until_;
      return;
    }
    for (const pid_t id : own_children()) {
      if (workers_.count(id) != 0) continue;
      const bool is_unnamed = named_.count(id) == 0 && told_.count(group_target(id)) == 0;
      if (has_success_ && is_unnamed) report_left_behind();
      tell(group_target(id), stop_signal_);
      // A shell makes its background jobs ignore Ctrl-C, so they would run for the whole grace
      // period.
      if (stop_signal_ != SIGTERM && ignores_signal(id, stop_signal_)) tell(id, SIGTERM);
    }
  }

  void report_left_behind() {
    std::vector<descendant> left;
    for (const descendant& each : living_descendants()) {
      if (told_.count(group_target(each.id)) == 0) left.push_back(each);
    }
    report(stop_signal_, left);
  }

  // Each process is named once in a round.
  void report(int signal, const std::vector<descendant>& processes) {
    std::vector<descendant> unnamed;
    for (const descendant& each : processes) {
      if (named_.insert(each.id).second) unnamed.push_back(each);
    }
    if (!unnamed.empty()) link_.send({type::killed, 0, 0, signal, names_of(unnamed)});
  }

  // Once only, since many programs take a second signal as an order to skip their clean-up.
  void tell(pid_t target, int signal) {
    if (!told_.insert(target).second) return;
    ::kill(target, signal);
    ::kill(target, SIGCONT);
  }

  reaper_link link_;
  const deadline_timer& deadline_;
  clock::duration grace_;
  std::string last_words_;
  std::map<pid_t, worker> workers_;
  std::set<pid_t> told_;
  std::set<pid_t> named_;
  clock::time_point kill_at_ = clock::time_point::max();
  clock::time_point look_again_at_ = clock::time_point::max();
  clock::time_point announce_at_ = clock::time_point::max();
  std::optional<clock::time_point> paused_at_;
  clock::time_point spare_orphans_until_;
  int stop_signal_ = 0;
  bool in_round_ = false;
  bool has_expired_ = false;
  bool has_success_ = false;  // A worker has exited with 0 by itself.
  bool lingering_ = false;    // What workers have left behind is waited for.
};

}  // namespace roster::detail
