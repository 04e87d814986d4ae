#pragma once

#ifndef _WIN32
#include <sys/stat.h>
#include <unistd.h>
#endif
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include <cerrno>
#include <cstddef>
#include <string>

// Who may use a file, carried over to the file that replaces it.
namespace roster::detail {

#ifdef __linux__
/// Whether `draft` now has the attribute as `original` has it, or lacks it likewise.
inline bool copy_attribute(const std::string& original, int draft, const char* name) {
  constexpr std::size_t largest = 65'536;
  std::string value(largest, '\0');
  const auto size = ::getxattr(original.c_str(), name, value.data(), value.size());
  if (size >= 0)
    return ::fsetxattr(draft, name, value.data(), static_cast<std::size_t>(size), 0) == 0;
  // The draft may have inherited one from its folder.
  return (errno == ENODATA && ::fremovexattr(draft, name) == 0) || errno == ENODATA ||
         errno == ENOTSUP;
}

/// Returns whether the POSIX list was kept, on which the meaning of the group's bits depends.
inline bool copy_access_lists(const std::string& original, int draft) {
  copy_attribute(original, draft, "security.selinux");
  copy_attribute(original, draft, "system.nfs4_acl");
  return copy_attribute(original, draft, "system.posix_acl_access");
}
#else
inline bool copy_access_lists(const std::string& /*original*/, int /*draft*/) {
  return true;
}
#endif

#ifndef _WIN32
/// Gives `draft` the owner, group, access lists and mode of `original`, as far as this process may.
/// Rights that were meant for one user or group never pass to another.
inline bool copy_access(const std::string& original, const struct stat& old, int draft) {
  struct stat fresh {};
  if (::fstat(draft, &fresh) != 0) return false;
  const bool same_group =
      fresh.st_gid == old.st_gid || ::fchown(draft, static_cast<uid_t>(-1), old.st_gid) == 0;
  const bool same_lists = copy_access_lists(original, draft);
  mode_t mode = old.st_mode & 0777U;
  if (!same_group || !same_lists) mode &= 0707U | (mode & 0007U) << 3U;
  // The owner comes last, since a process that may give a file away need not be able to change it
  // afterwards.
  if (::fchmod(draft, mode) != 0) return false;
  const bool same_owner =
      fresh.st_uid == old.st_uid || ::fchown(draft, old.st_uid, static_cast<gid_t>(-1)) == 0;
  const mode_t special = old.st_mode & 07000U;
  if (special != 0 && same_owner && same_group) ::fchmod(draft, mode | special);
  return true;
}
#endif

}  // namespace roster::detail
