#include "output/console.hpp"

#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <ctime>
#include <functional>
#include <set>

#include <roster/os/detail/utc_time.hpp>
#include <roster/os/detail/write_stream.hpp>
#include <roster/scheduler/detail/batch_job.hpp>

#include "signals.hpp"
#include "text.hpp"

namespace cli {
namespace {

bool progress_shown = false;
bool lines_have_times = false;
std::set<std::size_t> seen_warnings;
roster::clock::time_point silent_since = roster::clock::now();

// A reader that has stopped reading is waited for, but only until a signal comes.
roster::result<void> write_to(int stream, std::string_view name, std::string_view text) {
  const int failure =
      roster::detail::write_stream(stream, text, std::chrono::milliseconds{200},
                                   [](bool stalled) { return stalled && interrupted(); });
  if (failure == ECANCELED) return fail(roster::errc::cancelled, "cancelled");
  if (failure != 0) return cannot("write to", name, failure);
  return {};
}

bool is_capable_terminal(int stream) {
  return ::isatty(stream) == 1 && roster::context{}.env("TERM") != "dumb";
}

std::string paint_for(int stream, colour shade, std::string_view text) {
  if (!is_capable_terminal(stream) || roster::context{}.env("NO_COLOR")) return std::string{text};
  return cat("\x1b[", static_cast<int>(shade), "m", text, "\x1b[0m");
}

// These lines are not results, so the loss of one changes no exit status, not even by SIGPIPE.
void write_error(std::string_view text) {
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  sigset_t before;
  ::pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const timespec at_once{};
  if (!write_to(STDERR_FILENO, "standard error", text))
    ::sigtimedwait(&broken_pipe, nullptr, &at_once);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  silent_since = roster::clock::now();
}

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

// A log gets few lines: one after 5 s of silence, and then with pauses that double up to a minute.
void log_progress(std::string_view text) {
  static std::chrono::seconds pause{5};
  if (roster::clock::now() - silent_since < pause) return;
  note(text);
  pause = std::min(pause * 2, std::chrono::seconds{60});
}

// Starts afresh when it is full, so that a watch can run for ever.
bool is_new_warning(std::string_view line) {
  constexpr std::size_t most_remembered = 4096;
  const std::size_t digest = std::hash<std::string_view>{}(line);
  if (seen_warnings.count(digest) != 0) return false;
  if (seen_warnings.size() == most_remembered) forget_warnings();
  seen_warnings.insert(digest);
  return true;
}

}  // namespace

roster::result<void> print(std::string_view text) {
  clear_progress();
  if (abandoned()) return fail(roster::errc::cancelled, "cancelled");
  return write_to(STDOUT_FILENO, "standard output", text);
}

void note(std::string_view line) {
  clear_progress();
  const std::string when =
      lines_have_times ? roster::detail::utc_now(roster::detail::iso_seconds) + " " : "";
  write_error(cat(when, "roster: ", line, "\n"));
}

void put_times_in_log() {
  struct stat sink {};
  const bool is_file = ::fstat(STDERR_FILENO, &sink) == 0 && S_ISREG(sink.st_mode);
  // A scheduler's pipe ends in a file. Those of containers and of systemd add the time themselves.
  lines_have_times =
      is_file || (roster::detail::is_in_batch_job({}) && ::isatty(STDERR_FILENO) != 1);
}

void forget_warnings() {
  seen_warnings.clear();
}

void warn(std::string_view line) {
  note(cat(paint_for(STDERR_FILENO, colour::yellow, "warning: "), line));
}

void complain(std::string_view line) {
  if (line.empty()) return;
  note(cat(paint_for(STDERR_FILENO, colour::red, "error: "), line));
}

void show_progress(std::size_t done, std::size_t total, std::string_view text) {
  if (!is_capable_terminal(STDERR_FILENO)) return log_progress(text);
  constexpr std::size_t cells = 20;
  const std::size_t filled = total == 0 ? 0 : std::min(done, total) * cells / total;
  std::string line =
      cat("[", std::string(filled, '#'), std::string(cells - filled, '.'), "] ", text);
  // A line that wraps could not be taken back.
  line.resize(std::min(line.size(), terminal_width() - 1));
  write_error(cat("\r", line, "\x1b[K"));
  progress_shown = true;
}

void show_wait(const roster::wait_progress& now) {
  show_progress(now.ready, now.wanted, "waiting: " + now.summary);
}

void clear_progress() {
  if (progress_shown) write_error("\r\x1b[K");
  progress_shown = false;
}

std::string paint(colour shade, std::string_view text) {
  return paint_for(STDOUT_FILENO, shade, text);
}

bool prints_to_terminal() {
  return ::isatty(STDOUT_FILENO) == 1;
}

roster::context with_console_log(const roster::context& base, bool verbose) {
  return base.with_log([verbose](roster::log_level level, std::string_view line) {
    if (level == roster::log_level::warning) {
      if (is_new_warning(line)) warn(line);
    } else if (verbose) {
      note(line);
    }
  });
}

}  // namespace cli
