#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#ifdef _WIN32
#include <random>
#endif

namespace test {

/// A folder that is removed with this object.
class scratch {
 public:
  scratch() {
#ifdef _WIN32
    root_ += std::to_string(std::random_device{}());
    if (!std::filesystem::create_directory(root_)) std::abort();
#else
    if (::mkdtemp(root_.data()) == nullptr) std::abort();
#endif
  }
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;
  ~scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  const std::string& root() const {
    return root_;
  }
  std::string path(const std::string& name) const {
    return root_ + "/" + name;
  }

  /// Writes a file with the folders above it, and returns its path.
  std::string write(const std::string& name, std::string_view bytes) const {
    std::filesystem::create_directories(std::filesystem::path{path(name)}.parent_path());
    std::ofstream{path(name), std::ios::binary} << bytes;
    return path(name);
  }

 private:
  std::string root_ = (std::filesystem::temp_directory_path() / "roster-XXXXXX").string();
};

}  // namespace test
