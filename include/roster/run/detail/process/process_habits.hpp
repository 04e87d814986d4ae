#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/os/detail/folder_names.hpp>
#include <roster/run/detail/process/process_view.hpp>

// What a process would do with a signal, as far as /proc shows it.
namespace roster::detail {

enum class process_kind : unsigned char {
  program,
  shell,
  /// It ends when its child does. Given the signal, it would pass it on to its whole group, or kill
  /// its child within seconds.
  runner,
};

inline std::string command_of(const process_view& process) {
  return proc_is_usable() ? process_file(process.id, "cmdline") : std::string{};
}

/// It goes by the first word, since the kernel's name for a script is that of its file.
inline process_kind kind_of(const process_view& process) {
  const std::string command = command_of(process);
  std::string_view name = last_segment(std::string_view{command}.substr(0, command.find('\0')));
  consume(name, "-");  // A login shell
  for (const char* shell : {"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh", "csh", "tcsh"}) {
    if (name == shell) return process_kind::shell;
  }
  for (const char* runner : {"timeout", "su", "runuser", "script"}) {
    if (name == runner) return process_kind::runner;
  }
  return process_kind::program;
}

/// Whether a program has a handler, or takes the signal by signalfd or sigwait.
inline bool handles(const process_view& program, int signal) {
  if (program.catches(signal)) return true;
  const auto is_in_sigwait = [&program](const std::string& thread) {
    return contains(process_file(program.id, cat("task/", thread, "/wchan")), "sigtimedwait");
  };
  // sigwait unblocks what it waits for.
  if (!program.blocks(signal)) return is_in_sigwait(std::to_string(program.id));
  // Any program blocks all signals for the moment in which it starts a thread or a child.
  if (!program.blocks(SIGSEGV) || program.state == 'S') return true;
  const auto threads = folder_names(cat("/proc/", program.id, "/task"));
  return std::any_of(threads.begin(), threads.end(), is_in_sigwait);
}

/// As a script would write it.
inline std::string_view signal_word(int signal) {
  constexpr std::pair<int, std::string_view> words[] = {{SIGHUP, "HUP"},   {SIGINT, "INT"},
                                                        {SIGQUIT, "QUIT"}, {SIGTERM, "TERM"},
                                                        {SIGUSR1, "USR1"}, {SIGUSR2, "USR2"}};
  for (const auto& [number, word] : words) {
    if (number == signal) return word;
  }
  return {};
}

/// A shell's command line and its script, which bash keeps open as 255, and the others as the first
/// free descriptor from 10.
inline std::string script_of(const process_view& shell) {
  constexpr off_t longest = 1 << 20;
  std::string text = command_of(shell);
  for (const int number : {255, 10, 11, 12, 13}) {
    struct stat file {};
    if (::stat(cat("/proc/", shell.id, "/fd/", number).c_str(), &file) == 0 &&
        S_ISREG(file.st_mode) && file.st_size <= longest) {
      return text + process_file(shell.id, cat("fd/", number));
    }
  }
  return text;
}

/// Whether a script has the signal's name as a word, with or without SIG, right after `lead`.
inline bool names_signal(std::string_view script, int signal, std::string_view lead = "") {
  const auto parts_words = [script](std::size_t at) {
    return at >= script.size() || !made_of(script.substr(at, 1), "_");
  };
  for (const char* prefix : {"", "SIG"}) {
    const std::string word = cat(lead, prefix, signal_word(signal));
    for (auto at = script.find(word); at != std::string_view::npos;
         at = script.find(word, at + 1)) {
      if ((at == 0 || parts_words(at - 1)) && parts_words(at + word.size())) return true;
    }
  }
  return false;
}

/// Whether a shell has a trap for this very signal. Shells catch SIGINT without one, and bash with
/// a trap on EXIT catches every fatal signal only to die of it. Then the script has to tell.
inline bool traps(const process_view& shell, int signal) {
  if (!shell.catches(signal)) return false;
  const bool is_in_doubt = signal == SIGINT || shell.catches(SIGVTALRM);
  return !is_in_doubt || names_signal(script_of(shell), signal);
}

/// A shell makes what it starts with `&` ignore SIGINT and SIGQUIT. If it was started so itself,
/// all of its children do, and then none counts.
inline bool is_in_background(const process_view& child, const process_view& shell) {
  // bash always ignores SIGQUIT, and many a program catches SIGINT in any case.
  const int telling = kind_of(child) == process_kind::shell ? SIGINT : SIGQUIT;
  return !shell.ignores(SIGINT) && child.ignores(telling);
}

/// Whether a shell's trap seems to turn `signal` into another, which is the one its child handles.
inline bool translates(const process_view& shell, int signal, const process_view& child) {
  if (kind_of(child) != process_kind::program || handles(child, signal) || !traps(shell, signal))
    return false;
  const std::string script = script_of(shell);
  const auto others = {SIGUSR1, SIGUSR2, SIGINT, SIGHUP};
  return std::any_of(others.begin(), others.end(), [&](int other) {
    return child.catches(other) &&
           (names_signal(script, other, "-") || names_signal(script, other, "-s "));
  });
}

/// The number of the pipe that is a process's standard stream, or 0.
inline ino_t pipe_of(const process_view& process, int stream) {
  struct stat file {};
  const bool is_pipe = proc_is_usable() &&
                       ::stat(cat("/proc/", process.id, "/fd/", stream).c_str(), &file) == 0 &&
                       S_ISFIFO(file.st_mode);
  return is_pipe ? file.st_ino : 0;
}

/// Whether a child writes to a pipe or a terminal that is not its parent's, and so may be read by
/// it.
inline bool may_write_to(const process_view& parent, const process_view& child) {
  const auto file_of = [](const process_view& process, int stream) {
    struct stat file {};
    ::stat(cat("/proc/", process.id, "/fd/", stream).c_str(), &file);
    return file;
  };
  const auto streams = {STDOUT_FILENO, STDERR_FILENO};
  return std::any_of(streams.begin(), streams.end(), [&](int stream) {
    const struct stat own = file_of(child, stream);
    return !S_ISREG(own.st_mode) && own.st_ino != file_of(parent, STDOUT_FILENO).st_ino &&
           own.st_ino != file_of(parent, STDERR_FILENO).st_ino;
  });
}

/// Who is to get a signal that must end nothing: the topmost programs from `top` down that handle
/// it, or for want of those the lowest shells that trap it.
inline std::vector<process_view> handlers_of(int signal, const process_view& top) {
  const process_kind kind = kind_of(top);
  if (kind == process_kind::program && handles(top, signal)) return {top};
  std::vector<process_view> found;
  for (const process_view& child : children_of(top)) {
    for (const process_view& each : handlers_of(signal, child)) found.push_back(each);
  }
  if (found.empty() && kind == process_kind::shell && traps(top, signal)) return {top};
  return found;
}

}  // namespace roster::detail
