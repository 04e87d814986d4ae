#pragma once

#include <roster/context.hpp>

namespace cli {

/// A context that Ctrl-C, SIGTERM or a hang-up cancels. If the process is too busy to notice, it is
/// ended half a second later, and the same signal again ends it at once.
roster::context cancel_on_signals();

/// Whether one of those signals has come.
bool interrupted();

/// Whether one has come, and no `clean_up_scope` is there to see the work to its end.
bool abandoned();

/// From now on, a process that is ended for being too busy exits with 0, and says nothing.
void count_interruption_as_success();

/// While one exists, a first signal only cancels. It is for work that must not stop halfway, or
/// that has to say how far it came.
class clean_up_scope {
 public:
  clean_up_scope();
  clean_up_scope(const clean_up_scope&) = delete;
  clean_up_scope& operator=(const clean_up_scope&) = delete;
  ~clean_up_scope();
};

/// From now on a repeated signal only cancels, so that a clean-up gets to its end.
void outlast_repeated_signals();

/// From now on those signals and SIGQUIT only cancel, and leave the process time to stop its
/// workers.
void pass_signals_to_workers();

/// From now on SIGUSR1 and SIGUSR2 end nothing. It returns a `run_options::signal_pipe` for them.
roster::result<int> pipe_user_signals();

/// The signal that has come, or SIGKILL after a second Ctrl-C.
int signal_for_workers();

/// Ends the process as a shell expects after the signal that has come.
[[noreturn]] void end_by_first_signal();

/// Puts back the dispositions that the process began with, for a program that replaces it.
void restore_signals();

}  // namespace cli
