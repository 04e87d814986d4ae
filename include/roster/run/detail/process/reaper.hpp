#pragma once

#include <fcntl.h>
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
#include <roster/run/detail/process/held_children.hpp>
#include <roster/run/detail/process/own_children.hpp>
#include <roster/run/detail/process/process_habits.hpp>
#include <roster/run/detail/process/process_view.hpp>
#include <roster/run/detail/process/reaper_link.hpp>
#include <roster/run/detail/process/slurm_signals.hpp>
#include <roster/run/detail/process/stop_delivery.hpp>

namespace roster::detail {

/// When the grace has run out and those who had the signal are killed, what is left has at most
/// this long to clean up after them.
inline constexpr std::chrono::seconds time_to_clean_up{1};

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
    for (const int each : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
      sigaddset(&wanted, each);
    const descriptor own_signals{::signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC)};
    if (!own_signals) return;
    link_.send({type::ready});
    while (link_.open()) {
      const int timer = is_under_deadline() ? deadline_.reader().get() : -1;
      pollfd ready[] = {link_.wanted(), {own_signals.get(), POLLIN, 0}, {timer, POLLIN, 0}};
      poll_until(ready, std::size(ready),
                 std::min({grace_ends_at(), look_again_at_, announce_at_}));
      link_.exchange();
      // After the link, so that a signal from Slurm is seen before the agent's word of it.
      take_signals(own_signals);
      if (deadline_.has_passed()) reap();
      if (deadline_.has_passed() && is_under_deadline()) expire();
      while (const auto message = link_.next()) {
        if (message->kind == type::start || message->kind == type::adopt) start(*message);
        if (message->kind == type::hold) hold(*message);
        if (message->kind == type::drop) held_.kill(message->status);
        if (message->kind == type::stop) stop(message->signal);
        if (message->kind == type::pass_on) pass_on(message->signal);
        if (message->kind == type::finish) finish();
        if (message->kind == type::pause) paused_at_ = clock::now();
        if (message->kind == type::resume) resume();
        if (message->kind == type::last_words) last_words_ = message->reason;
      }
      if (clock::now() >= grace_ends_at()) end_grace();
      if (clock::now() >= announce_at_) announce_wait();
      if (has_expired_) kill_children(held_.others());
      if (stop_signal_ != 0) go_on_stopping();
    }
    kill_children();
    workers_.clear();
    held_ = {};
    kill_descendants();
  }

 private:
  using type = reaper_message::type;

  struct worker {
    std::int32_t number;
    child process;
  };

  bool is_under_deadline() const {
    return in_round_ && !has_expired_ && stop_signal_ != SIGKILL && held_.has_others();
  }

  void take_signals(const descriptor& source) {
    signalfd_siginfo got{};
    while (::read(source.get(), &got, sizeof got) > 0) {
      if (got.ssi_signo == SIGCHLD) {
        reap();
      } else {
        slurm_.note(got);
      }
    }
  }

  // The round lasts until the agent says `stop`, or a `start` on its way could open another.
  void expire() {
    has_expired_ = true;
    kill_children(held_.others());
    link_.send({type::expired});
  }

  void start(const reaper_message& request) {
    in_round_ = true;
    const auto streams = link_.take_streams();
    if (!has_expired_ && deadline_.has_passed()) expire();
    if (has_expired_) return refuse(fail(errc::timeout, "the deadline has passed"));
    auto process =
        request.kind == type::adopt ? adopt(request.status) : spawn(request.plan, streams);
    if (!process) return refuse(process.error());
    const pid_t id = process->id();
    workers_.emplace(id, worker{request.worker, std::move(*process)});
    delivery_.add_worker(id);
    link_.send({type::started, request.worker, id});
  }

  void hold(reaper_message request) {
    const auto streams = link_.take_streams();
    if (streams.size() != 4) return refuse(system_failure("open", "a channel", EMFILE));
    ::fcntl(streams[3].get(), F_SETFD, 0);
    request.plan.command.arguments.push_back(cat(streams[3].get()));
    auto process = spawn(request.plan, streams);
    if (!process) return refuse(process.error());
    link_.send({type::started, 0, process->id()});
    held_.add(std::move(*process));
  }

  result<child> adopt(pid_t id) {
    reap();
    auto process = held_.take(id);
    if (!process) return fail(errc::absent, "the held process has died");
    return std::move(*process);
  }

  void refuse(const error& cause) {
    link_.send({type::refused, 0, static_cast<std::int32_t>(cause.code()), 0, cause.message()});
  }

  result<child> spawn(const worker_plan& wanted, const std::vector<descriptor>& streams) const {
    if (streams.size() < 3) return system_failure("run", wanted.command.program, EMFILE);
    child_plan plan{{streams[0].get(), streams[1].get(), streams[2].get()}};
    plan.own_session = true;
    plan.unset = wanted.unset;
    // A lifeline takes two descriptors, and the limit on those must stay what workers are to
    // inherit. It matters only if the guard and the reaper die together, so with many workers it is
    // left out.
    plan.detached =
        static_cast<long>(2 * (workers_.size() + held_.size()) + 64) > ::sysconf(_SC_OPEN_MAX);
    return child::start(wanted.command, plan, {});
  }

  void reap() {
    while (const pid_t id = ended_child()) {
      const auto found = workers_.find(id);
      if (found == workers_.end()) {
        if (!held_.reap(id)) ::waitpid(id, nullptr, 0);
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
    stop_signal_ = signal;
    kill_at_ = signal == SIGKILL ? clock::time_point::max() : std::min(kill_at_, from_now(grace_));
    if (signal == SIGKILL) return;
    if (slurm_.has_just_sent(signal)) {
      for (const pid_t id : held_.others()) {
        if (const auto child = view_process(id)) delivery_.count_as_told(*child, signal);
      }
      return;
    }
    std::vector<pid_t> running;
    running.reserve(workers_.size());
    for (const auto& each : workers_) running.push_back(each.first);
    delivery_.stop(running, signal);
  }

  void pass_on(int signal) {
    if (slurm_.has_just_sent(signal)) return;
    std::vector<descendant> deaf;
    for (const auto& each : workers_) {
      const auto top = view_process(each.first);
      if (!top) continue;
      const auto handlers = handlers_of(signal, *top);
      for (const process_view& handler : handlers) signal_process(handler, signal);
      if (handlers.empty()) deaf.push_back(name_process(top->id));
    }
    if (!deaf.empty()) link_.send({type::unhandled, 0, 0, signal, names_of(deaf)});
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
    const std::string names = names_of(living_descendants(held_.others()));
    if (!names.empty()) link_.send({type::awaited, 0, 0, 0, names});
  }

  void end_grace() {
    if (is_cleaning_up_) {
      report(SIGKILL, living_descendants(held_.others()));
      return stop(SIGKILL);
    }
    const auto overdue = delivery_.overdue();
    std::vector<descendant> names;
    names.reserve(overdue.size());
    for (const process_view& each : overdue) names.push_back(name_process(each.id));
    report(SIGKILL, names);
    for (const process_view& each : overdue) signal_process(each, SIGKILL);
    if (std::exchange(lingering_, false)) {
      // What was left behind has had no signal yet, so SIGTERM and a grace of its own come next.
      kill_at_ = after(std::max(clock::now(), spare_orphans_until_), grace_);
    } else {
      is_cleaning_up_ = true;
      kill_at_ = from_now(time_to_clean_up);
    }
  }

  // Each death may have brought the turn of a wrapper or of orphans.
  void go_on_stopping() {
    look_again_at_ = clock::time_point::max();
    if (!held_.has_others()) return end_round();
    if (stop_signal_ == SIGKILL) return kill_children(held_.others());
    if (has_expired_) return;
    const bool is_early = lingering_ || clock::now() < spare_orphans_until_;
    if (is_early && !lingering_) look_again_at_ = spare_orphans_until_;
    // The death of a grandchild brings no SIGCHLD. Without /proc none is seen, and a look is slow.
    if (proc_is_usable()) look_again_at_ = from_now(std::chrono::milliseconds{10});
    delivery_.release_wrappers();
    std::vector<process_view> due;
    for (const process_view& each : delivery_.due_orphans(held_.others())) {
      const bool is_left_behind = !delivery_.has_stopped(each.session);
      if (is_left_behind && is_early) continue;
      if (is_left_behind && has_success_ && named_.count(each.id) == 0) report_left_behind();
      due.push_back(each);
    }
    delivery_.stop_orphans(due);
  }

  void end_round() {
    in_round_ = has_success_ = has_expired_ = lingering_ = is_cleaning_up_ = false;
    named_.clear();
    delivery_ = {};
    stop_signal_ = 0;
    kill_at_ = clock::time_point::max();
    link_.send({type::cleared});
  }

  void report_left_behind() {
    std::vector<descendant> left;
    for (const descendant& each : living_descendants(held_.others())) {
      if (!delivery_.has_stopped(::getsid(each.id))) left.push_back(each);
    }
    report(SIGTERM, left);
  }

  // Each process is named once in a round.
  void report(int signal, const std::vector<descendant>& processes) {
    std::vector<descendant> unnamed;
    for (const descendant& each : processes) {
      if (named_.insert(each.id).second) unnamed.push_back(each);
    }
    if (!unnamed.empty()) link_.send({type::killed, 0, 0, signal, names_of(unnamed)});
  }

  reaper_link link_;
  const deadline_timer& deadline_;
  clock::duration grace_;
  std::string last_words_;
  std::map<pid_t, worker> workers_;
  held_children held_;
  stop_delivery delivery_;
  slurm_signals slurm_;
  std::set<pid_t> named_;
  clock::time_point kill_at_ = clock::time_point::max();
  clock::time_point look_again_at_ = clock::time_point::max();
  clock::time_point announce_at_ = clock::time_point::max();
  std::optional<clock::time_point> paused_at_;
  clock::time_point spare_orphans_until_;
  int stop_signal_ = 0;
  bool in_round_ = false;
  bool has_expired_ = false;
  bool has_success_ = false;     // A worker has exited with 0 by itself.
  bool lingering_ = false;       // What workers have left behind is waited for.
  bool is_cleaning_up_ = false;  // The grace is over, and `time_to_clean_up` runs.
};

}  // namespace roster::detail
