#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include <roster/os/detail/descriptor.hpp>
#include <roster/result.hpp>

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

/// A worker's standard input: `given` if that is not empty, else this process's own or nothing.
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

}  // namespace roster::detail
