#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <utility>

#include <roster/context.hpp>
#include <roster/format/read_options.hpp>
#include <roster/os/read_file.hpp>
#include <roster/resolution.hpp>

namespace roster {

/// The policy for a file in a given format, as in `file<format::hosts>{"hosts.txt"}`.
template <class Format>
class file {
 public:
  /// Reads `path`; `-` is standard input.
  explicit file(std::string path, read_options options = {}, Format format = {})
      : path_{std::move(path)}, options_{std::move(options)}, format_{std::move(format)} {}

  /// The cluster in the file now; `errc::absent` if there is no such file. A pipe can be read only
  /// once, so what it gave is remembered.
  result<resolution> resolve(const context& ctx) {
    const std::string name = path_ == "-" ? "standard input" : path_;
    auto bytes = read(ctx);
    if (!bytes) return bytes.error();
    auto found = format_.read(*bytes, options_);
    if (!found) return found.error().within(name);
    found->set_origin(name);
    return found;
  }

 private:
  result<std::string> read(const context& ctx) {
    if (piped_) return *piped_;
    auto bytes = path_ == "-" ? os::read_standard_input(ctx) : os::read_file(path_, ctx);
    if (bytes && (path_ == "-" || !is_regular())) piped_ = *bytes;
    return bytes;
  }

  bool is_regular() const {
    struct stat status {};
    return ::stat(path_.c_str(), &status) != 0 || S_ISREG(status.st_mode);
  }

  std::string path_;
  read_options options_;
  Format format_;
  std::optional<std::string> piped_;
};

}  // namespace roster
