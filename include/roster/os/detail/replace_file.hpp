#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>
#ifdef _WIN32
#include <filesystem>
#endif

#include <roster/context.hpp>
#include <roster/os/detail/descriptor.hpp>
#include <roster/os/detail/file_access.hpp>
#include <roster/os/detail/write_all.hpp>

namespace roster::detail {

#ifdef _WIN32
inline constexpr int create_flags = O_WRONLY | O_CREAT | O_EXCL | O_BINARY | O_NOINHERIT;

inline std::string through_links(const std::string& path) {
  return path;
}

// Windows renames no open file, and its std::rename replaces none.
inline bool put_in_place(descriptor& out, const std::string& draft, const std::string& target,
                         const struct stat* /*old*/) {
  if (::_commit(out.get()) != 0) return false;
  out = descriptor{};
  std::error_code failure;
  std::filesystem::rename(draft, target, failure);
  errno = failure.default_error_condition().value();
  return !failure;
}
#else
inline constexpr int create_flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;

// Unlike realpath, it follows a link to a file that is not there yet.
inline std::string through_links(std::string path) {
  constexpr int most_links = 40;
  char text[4096];
  for (int links = 0; links < most_links; ++links) {
    const auto size = ::readlink(path.c_str(), text, sizeof text);
    if (size <= 0) break;
    path.erase(text[0] == '/' ? 0 : path.rfind('/') + 1)
        .append(text, static_cast<std::size_t>(size));
  }
  return path;
}

inline bool put_in_place(const descriptor& out, const std::string& draft, const std::string& target,
                         const struct stat* old) {
  return (old == nullptr || copy_access(target, *old, out.get())) && ::fsync(out.get()) == 0 &&
         std::rename(draft.c_str(), target.c_str()) == 0;
}
#endif

/// Gives a file new content by rename, so that a reader sees the old or the new and never half.
/// A symbolic link is followed. A new file gets `mode`, less the umask. An existing one keeps its
/// mode and access lists, and its owner and group where this process may set them. If the group
/// changes, the new one may do no more than everybody could.
inline result<void> replace_file(const std::string& path, std::string_view bytes,
                                 unsigned mode = 0666) {
  const std::string target = through_links(path);
  struct stat old {};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  // Links that the system will not follow, such as a loop, must not be followed or replaced here.
  if (!exists && errno != ENOENT) return system_failure("write", path);
  if (exists && !S_ISREG(old.st_mode)) {
    return fail(errc::io, "cannot replace ", path, ": it is not a regular file");
  }
  const std::string draft =
      cat(target, ".", ::getpid(), "-", clock::now().time_since_epoch().count(), ".tmp");
  descriptor out{::open(draft.c_str(), create_flags, exists ? 0600U : mode)};
  if (!out) return system_failure("write", path);
  if (write_all(out.get(), bytes) && put_in_place(out, draft, target, exists ? &old : nullptr)) {
    return {};
  }
  const error failure = system_failure("write", path);
  out = descriptor{};
  ::unlink(draft.c_str());
  return failure;
}

}  // namespace roster::detail
