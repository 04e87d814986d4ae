#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include <roster/context.hpp>
#include <roster/detail/text.hpp>
#include <roster/os/detail/folder_names.hpp>

// A folder for files that workers leave for their agent.
namespace roster::detail {

/// Empty if none can be made. A worker may write there even as another user, but only the agent can
/// list it.
inline std::string make_scratch_folder(const context& ctx) {
  const std::string given = ctx.env("TMPDIR").value_or("");
  // A worker may change its working folder.
  std::string path = (starts_with(given, "/") ? given : "/tmp") + "/roster-XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) return {};
  ::chmod(path.c_str(), S_ISVTX | 0733);
  return path;
}

inline void empty_scratch_folder(const std::string& path) {
  if (path.empty()) return;
  for (const std::string& name : folder_names(path)) ::unlink(cat(path, "/", name).c_str());
}

inline void remove_scratch_folder(const std::string& path) {
  empty_scratch_folder(path);
  ::rmdir(path.c_str());
}

}  // namespace roster::detail
