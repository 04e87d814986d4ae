#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include <roster/context.hpp>
#include <roster/os/detail/descriptor.hpp>

namespace roster {
namespace detail {

inline bool write_all(int target, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = ::write(target, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

inline std::string through_links(const std::string& path) {
  char* real = ::realpath(path.c_str(), nullptr);
  std::string target = real != nullptr ? real : path;
  std::free(real);
  return target;
}

}  // namespace detail

namespace os {

/// Gives a file new content by rename, so that a reader sees the old or the new and never half.
/// An existing file keeps its permissions; a new one gets `mode`, less the umask.
inline result<void> replace_file(const std::string& path, std::string_view bytes,
                                 unsigned mode = 0666) {
  const std::string target = detail::through_links(path);
  struct stat old {};
  const bool exists = ::stat(target.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    return detail::fail(errc::io, "cannot replace ", path, ": it is not a regular file");
  }
  const std::string draft =
      detail::cat(target, ".", ::getpid(), "-", clock::now().time_since_epoch().count(), ".tmp");
  const detail::descriptor out{
      ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600U : mode)};
  if (!out) return detail::system_failure("write", path);
  if (detail::write_all(out.get(), bytes) &&
      (!exists || ::fchmod(out.get(), old.st_mode & 0777U) == 0) && ::fsync(out.get()) == 0 &&
      std::rename(draft.c_str(), target.c_str()) == 0) {
    return {};
  }
  const error failure = detail::system_failure("write", path);
  ::unlink(draft.c_str());
  return failure;
}

}  // namespace os
}  // namespace roster
