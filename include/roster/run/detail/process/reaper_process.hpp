#pragma once

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include <roster/os/detail/folder_names.hpp>
#include <roster/os/detail/process_title.hpp>
#include <roster/os/detail/signal_block.hpp>
#include <roster/os/detail/standard_streams.hpp>
#include <roster/run/detail/process/reaper.hpp>
#include <roster/run/detail/process/scratch_folder.hpp>

namespace roster::detail {

/// Called in the reaper, a fork with all signals blocked, once the agent has gone and no process of
/// the workers is left. It gets the agent's last words, and is not called if those are empty.
using orphan_handler = std::function<void(std::string_view last_words)>;

/// The agent's hold on two forks of itself, which see to it that no process of the job outlives it:
///
///     agent ── guard ── reaper ── workers ── whatever they start
///
/// Both are subreapers, each in a session of its own. The reaper kills all below it when the
/// agent's end of their socket closes, and the guard does when the reaper dies. Should both be
/// killed at once, the workers' groups still die by their lifelines.
class reaper_process {
 public:
  /// How long the reaper may take over an answer, such as loading a program from a slow disk.
  static constexpr std::chrono::seconds patience{60};

  /// Forks, so it is best called before there are other threads. Workers inherit this moment's
  /// variables, folder and limits.
  static result<reaper_process> start(clock::duration grace, const orphan_handler& on_orphaned,
                                      const context& ctx) {
    reserve_standard_streams();
    auto deadline = deadline_timer::open();
    if (!deadline) return deadline.error();
    int ends[2] = {};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
      return system_failure("open", "a socket to the job-keeper process");
    }
    descriptor ours{ends[0]};
    reaper_process started{std::move(ours), std::move(*deadline), make_scratch_folder(ctx)};
    const pid_t guard = started.fork_guard(descriptor{ends[1]}, grace, on_orphaned);
    if (guard < 0) return system_failure("start", "the job-keeper process");
    started.guard_ = guard;
    if (started.link_.await(from_now(patience))) return started;
    return fail(errc::io, "the job-keeper process ended as it started")
        .with_hint("check the limits on processes and open files, and that prctl is allowed");
  }

  reaper_process(reaper_process&& other) noexcept
      : guard_{std::exchange(other.guard_, 0)},
        link_{std::move(other.link_)},
        deadline_{std::move(other.deadline_)},
        scratch_{std::exchange(other.scratch_, {})} {}

  /// Has everything killed, and waits for that unless something cannot be killed.
  ~reaper_process() {
    if (guard_ == 0) {
      remove_scratch_folder(scratch_);
      return;
    }
    link_.hang_up();
    const auto until = from_now(std::chrono::seconds{5});
    while (link_.await(until)) {
    }
    while (::waitpid(guard_, nullptr, link_.open() ? WNOHANG : 0) < 0 && errno == EINTR) {
    }
  }

  /// The guard holds the other end too, so it closes only when every descendant has gone.
  reaper_link& link() noexcept { return link_; }

  const deadline_timer& deadline() const noexcept { return deadline_; }

  /// The guard removes it at the end, even if the agent is killed.
  const std::string& scratch_folder() const noexcept { return scratch_; }

 private:
  reaper_process(descriptor socket, deadline_timer deadline, std::string scratch)
      : link_{std::move(socket)}, deadline_{std::move(deadline)}, scratch_{std::move(scratch)} {}

  pid_t fork_guard(descriptor socket, clock::duration grace,
                   const orphan_handler& on_orphaned) noexcept {
    const signal_block blocked;
    const pid_t guard = ::fork();
    if (guard != 0) return guard;
    link_.close();
    close_as_exec_would(socket.get(), deadline_.reader().get());
    // If SIGCHLD were ignored, children would vanish without a status.
    std::signal(SIGCHLD, SIG_DFL);
    become_subreaper("job-guard");
    const pid_t below = ::fork();
    if (below == 0) {
      become_subreaper("job-keeper");
      reaper own{std::move(socket), deadline_, grace};
      own.serve();
      if (on_orphaned && !own.last_words().empty()) on_orphaned(own.last_words());
    } else if (below > 0) {
      ::waitpid(below, nullptr, 0);
      kill_descendants();
      remove_scratch_folder(scratch_);
    }
    ::_exit(0);
  }

  // The name differs from the agent's, so that killing the agent by name leaves these processes to
  // clean up.
  static void become_subreaper(const char* name) {
    if (::setsid() < 0 || ::prctl(PR_SET_CHILD_SUBREAPER, 1UL) != 0) ::_exit(1);
    set_process_title(name);
  }

  // The others are meant to be inherited, as a shell's `<(...)` is.
  static void close_as_exec_would(int socket, int timer) {
    for (const std::string& name : folder_names("/proc/self/fd")) {
      const int number = parse_index(name).value_or(0);
      const bool is_kept = number <= 2 || number == socket || number == timer;
      if (!is_kept && ::fcntl(number, F_GETFD) == FD_CLOEXEC) ::close(number);
    }
  }

  pid_t guard_ = 0;
  reaper_link link_;
  deadline_timer deadline_;
  std::string scratch_;
};

}  // namespace roster::detail
