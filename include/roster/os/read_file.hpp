#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifndef _WIN32
#include <poll.h>
#endif

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <roster/context.hpp>
#include <roster/limits.hpp>
#include <roster/os/detail/descriptor.hpp>

namespace roster {
namespace detail {

#ifdef _WIN32
inline constexpr int read_flags = O_RDONLY | O_BINARY | O_NOINHERIT;

// Windows cannot poll a descriptor, so there a silent pipe may outlast the deadline.
inline bool becomes_readable(int source) {
  ::_setmode(source, O_BINARY);
  return true;
}

// Windows refuses to open a folder with EACCES, where other systems fail to read it with EISDIR.
inline error open_failure(const std::string& path, int number = errno) {
  struct stat status {};
  const bool is_folder =
      number == EACCES && ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
  return is_folder ? system_failure("read", path, EISDIR) : system_failure("open", path, number);
}
#else
inline constexpr int read_flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;

inline bool becomes_readable(int source) {
  pollfd wanted{source, POLLIN, 0};
  return ::poll(&wanted, 1, static_cast<int>(cancellation_latency.count())) > 0;
}

inline error open_failure(const std::string& path) {
  return system_failure("open", path);
}
#endif

inline result<std::string> read_to_end(int source, std::string_view name, const context& ctx,
                                       std::size_t limit) {
  const auto too_large = [&] {
    return fail(errc::limit_exceeded, name, ": larger than the limit of ", limit, " bytes");
  };
  struct stat status {};
  if (::fstat(source, &status) == 0 && static_cast<std::uint64_t>(status.st_size) > limit) {
    return too_large();
  }
  std::string bytes;
  for (char block[16384];;) {
    if (auto go = ctx.may_continue(); !go) return go.error().within(cat("reading ", name));
    // A pipe may never deliver, so no read is begun that could block.
    if (!becomes_readable(source)) continue;
    const auto count = ::read(source, block, sizeof block);
    if (count == 0) return bytes;
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count < 0) return system_failure("read", name);
    if (static_cast<std::size_t>(count) > limit - bytes.size()) return too_large();
    bytes.append(block, static_cast<std::size_t>(count));
  }
}

}  // namespace detail

namespace os {

/// A file's bytes, under the deadline even if it is a pipe. A missing file is `errc::absent`.
inline result<std::string> read_file(const std::string& path, const context& ctx = {},
                                     std::size_t limit = limits::document_bytes) {
  const detail::descriptor source{::open(path.c_str(), detail::read_flags)};
  if (!source) return detail::open_failure(path);
  return detail::read_to_end(source.get(), path, ctx.with_default_timeout(), limit);
}

}  // namespace os

namespace detail {

/// What remains of standard input, under the deadline.
inline result<std::string> read_standard_input(const context& ctx = {},
                                               std::size_t limit = limits::document_bytes) {
  return read_to_end(STDIN_FILENO, "standard input", ctx.with_default_timeout(), limit);
}

}  // namespace detail

}  // namespace roster
