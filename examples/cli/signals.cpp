#include "signals.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>

#include "text.hpp"

namespace cli {
namespace {

struct caught_signal {
  int number;
  struct sigaction original {};
};

std::array<caught_signal, 3> caught_signals{{{SIGINT}, {SIGTERM}, {SIGHUP}}};
// Never destroyed, since a signal can come while the process exits.
const roster::cancellation& interruption = *new roster::cancellation;
std::atomic<int> clean_up_scopes{0};
std::atomic<bool> interruption_is_success{false};
std::atomic<int> first_signal{0};
std::atomic<bool> told_to_hurry{false};
int signal_pipe[2] = {-1, -1};

void handle_signal(int number, void (*handler)(int), int flags) {
  struct sigaction handling {};
  handling.sa_handler = handler;
  handling.sa_flags = flags;
  ::sigaction(number, &handling, nullptr);
}

void end_after_grace(int /*number*/) {
  if (clean_up_scopes > 0) return;
  if (interruption_is_success) ::_exit(EXIT_SUCCESS);
  constexpr std::string_view last_words = "roster: error: cancelled\n";
  pollfd errors{STDERR_FILENO, POLLOUT, 0};
  if (::poll(&errors, 1, 0) > 0 && errors.revents == POLLOUT) {
    [[maybe_unused]] const auto count = ::write(errors.fd, last_words.data(), last_words.size());
  }
  ::_exit(EXIT_FAILURE);
}

// SIGALRM is left alone until now, since an alarm may be meant for the command of `exec`.
void start_grace() {
  handle_signal(SIGALRM, end_after_grace, SA_RESTART);
  itimerval grace{};
  grace.it_value.tv_usec = 500'000;
  ::setitimer(ITIMER_REAL, &grace, nullptr);
}

void cancel_and_start_grace(int /*number*/) {
  if (interrupted()) return;
  const int interrupted_calls_errno = errno;
  interruption.cancel();
  start_grace();
  errno = interrupted_calls_errno;
}

// Launchers pass SIGTERM on along several paths, so only a second signal from a person speeds up
// the exit.
void cancel_and_remember(int number) {
  int none = 0;
  if (!first_signal.compare_exchange_strong(none, number) && number == SIGINT) told_to_hurry = true;
  interruption.cancel();
}

void write_to_signal_pipe(int number) {
  const int interrupted_calls_errno = errno;
  const auto byte = static_cast<unsigned char>(number);
  [[maybe_unused]] const auto count = ::write(signal_pipe[1], &byte, 1);
  errno = interrupted_calls_errno;
}

void catch_signals(int flags, void (*handler)(int) = cancel_and_start_grace) {
  for (const auto& [number, original] : caught_signals) {
    const bool under_nohup = number == SIGHUP && original.sa_handler == SIG_IGN;
    if (!under_nohup) handle_signal(number, handler, flags);
  }
}

}  // namespace

roster::context cancel_on_signals() {
  for (auto& [number, original] : caught_signals) ::sigaction(number, nullptr, &original);
  catch_signals(static_cast<int>(SA_RESETHAND | SA_RESTART));
  return roster::context{}.with_cancellation(interruption);
}

bool interrupted() {
  return interruption.cancelled();
}

bool abandoned() {
  return interrupted() && clean_up_scopes == 0;
}

void count_interruption_as_success() {
  interruption_is_success = true;
}

clean_up_scope::clean_up_scope() {
  ++clean_up_scopes;
}

clean_up_scope::~clean_up_scope() {
  if (interrupted()) start_grace();
  --clean_up_scopes;
}

void outlast_repeated_signals() {
  catch_signals(SA_RESTART);
}

void pass_signals_to_workers() {
  catch_signals(SA_RESTART, cancel_and_remember);
  handle_signal(SIGQUIT, cancel_and_remember, SA_RESTART);
}

roster::result<int> pipe_user_signals() {
  if (::pipe2(signal_pipe, O_CLOEXEC | O_NONBLOCK) != 0) return cannot("open", "a pipe", errno);
  for (const int number : {SIGUSR1, SIGUSR2})
    handle_signal(number, write_to_signal_pipe, SA_RESTART);
  return signal_pipe[0];
}

int signal_for_workers() {
  if (told_to_hurry) return SIGKILL;
  return first_signal != 0 ? first_signal.load() : SIGTERM;
}

void end_by_first_signal() {
  // A shell goes on with its loop unless the command has died of Ctrl-C.
  if (first_signal == SIGINT) {
    handle_signal(SIGINT, SIG_DFL, 0);
    ::raise(SIGINT);
  }
  ::_exit(128 + (first_signal != 0 ? first_signal.load() : SIGTERM));
}

void restore_signals() {
  for (const auto& [number, original] : caught_signals) ::sigaction(number, &original, nullptr);
}

}  // namespace cli
