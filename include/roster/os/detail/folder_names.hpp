#pragma once

#include <dirent.h>

#include <string>
#include <string_view>
#include <vector>

namespace roster::detail {

/// The names in a folder, in no order; none if it cannot be read.
inline std::vector<std::string> folder_names(const std::string& path) {
  std::vector<std::string> names;
  DIR* const folder = ::opendir(path.c_str());
  if (folder == nullptr) return names;
  while (const dirent* const entry = ::readdir(folder)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  ::closedir(folder);
  return names;
}

}  // namespace roster::detail
