#pragma once

#include <sys/prctl.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <string>
#include <string_view>

#include <roster/os/read_file.hpp>

namespace roster::detail {

/// Changes the name and the command line that `ps` shows and `pkill -f` matches. It overwrites
/// `argv`, so it is only for a fork that has no more use for that.
inline void set_process_title(const char* title) {
  ::prctl(PR_SET_NAME, title);
  const std::string shown = os::read_file("/proc/self/cmdline").value_or({});
  char* const words = ::program_invocation_name;
  // A program may have pointed it elsewhere. So it is followed only for as long as it matches.
  if (shown.empty() || !std::equal(shown.begin(), shown.end(), words)) return;
  std::fill_n(words, shown.size(), '\0');
  std::string_view{title}.copy(words, shown.size() - 1);
}

}  // namespace roster::detail
