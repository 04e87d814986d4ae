#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/os/detail/descriptor.hpp>
#include <roster/os/detail/folder_names.hpp>
#include <roster/result.hpp>
#include <roster/run/detail/process/pipe_watch.hpp>

namespace roster::detail {

/// Who reads this process's standard input.
enum class input_sharing : unsigned char {
  first,   ///< For a pipe or a file, since several readers would each get only a part.
  all,     ///< A terminal, since any rank may stop in a debugger.
  nobody,  ///< A terminal while this process is in the background: the keys are for the shell.
};

inline input_sharing share_standard_input() {
  if (::isatty(STDIN_FILENO) != 1) return input_sharing::first;
  const pid_t foreground = ::tcgetpgrp(STDIN_FILENO);
  return foreground > 0 && foreground != ::getpgrp() ? input_sharing::nobody : input_sharing::all;
}

/// The standard input of a worker: `given` if that is not empty, else this process's if the worker
/// `inherits`, else nothing.
inline result<descriptor> open_worker_input(const std::string& given, bool inherits) {
  descriptor input{!given.empty() ? ::memfd_create("input", MFD_CLOEXEC)
                   : inherits     ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : ::open("/dev/null", O_RDONLY | O_CLOEXEC)};
  if (!input || (!given.empty() && ::pwrite(input.get(), given.data(), given.size(), 0) !=
                                       static_cast<ssize_t>(given.size()))) {
    return system_failure("open", "a worker's standard input");
  }
  return input;
}

/// Sees to it that every round reads the same input: standard input, and the other descriptors that
/// workers inherit. A file is rewound. A pipe cannot be, so no round may follow one that read it.
class worker_input {
 public:
  /// Prepares for a round, once the last one's processes are gone.
  result<void> rewind() {
    if (!std::exchange(has_begun_, true)) {
      note_inputs();
      return {};
    }
    if (const auto spent = pipes_.spent()) {
      return fail(errc::unsupported, *spent == 0 ? "standard input" : cat("/dev/fd/", *spent),
                  " is a pipe, and what the workers have read from it is gone")
          .with_hint("give the input as a file, which every round reads from the start");
    }
    for (const file& each : files_) {
      // If workers write through it, the next round would overwrite what they wrote.
      const bool is_output =
          access_mode(each.number) != O_RDONLY && version_of(each.number) != each.first_version;
      if (!is_output) ::lseek(each.number, each.offset, SEEK_SET);
    }
    return {};
  }

 private:
  using version = std::tuple<off_t, time_t, long>;

  struct file {
    int number;
    off_t offset;
    version first_version;
  };

  static int access_mode(int number) { return ::fcntl(number, F_GETFL) & O_ACCMODE; }

  static version version_of(int number) {
    struct stat status {};
    ::fstat(number, &status);
    return {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  }

  void note_inputs() {
    std::set<int> inherited{STDIN_FILENO};
    for (const std::string& name : folder_names("/proc/self/fd")) {
      const int number = parse_index(name).value_or(0);
      if (::fcntl(number, F_GETFD) == 0) inherited.insert(number);
    }
    std::map<std::pair<dev_t, ino_t>, int> pipes;
    std::set<std::pair<dev_t, ino_t>> written;
    for (const int number : inherited) {
      struct stat status {};
      if (::fstat(number, &status) != 0) continue;
      const bool is_socket = S_ISSOCK(status.st_mode);
      const std::pair identity{status.st_dev, status.st_ino};
      if (!is_socket && !S_ISFIFO(status.st_mode)) {
        note_file(number);
      } else if (number == STDIN_FILENO) {
        pipes_.add(number, is_socket);
      } else if (access_mode(number) == O_RDONLY) {
        pipes.emplace(identity, number);
      } else {
        written.insert(identity);
      }
    }
    // What workers can also write to is not input, but a channel such as make's jobserver or PMI.
    for (const auto& [identity, number] : pipes) {
      if (written.count(identity) == 0) pipes_.add(number, false);
    }
  }

  void note_file(int number) {
    if (number == STDOUT_FILENO || number == STDERR_FILENO || access_mode(number) == O_WRONLY)
      return;
    const off_t offset = ::lseek(number, 0, SEEK_CUR);
    if (offset >= 0) files_.push_back({number, offset, version_of(number)});
  }

  std::vector<file> files_;
  pipe_watch pipes_;
  bool has_begun_ = false;
};

}  // namespace roster::detail
