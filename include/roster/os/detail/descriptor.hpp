#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <roster/error.hpp>

namespace roster::detail {

/// Owns a file descriptor.
class descriptor {
 public:
  explicit descriptor(int number = -1) noexcept : number_{number} {}
  descriptor(descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  descriptor& operator=(descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int get() const noexcept { return number_; }
  explicit operator bool() const noexcept { return number_ >= 0; }

 private:
  int number_;
};

#ifndef _WIN32
/// A copy with a number from 3 up, so that putting one stream in place never overwrites another.
inline descriptor above_standard_streams(const descriptor& low) {
  return descriptor{::fcntl(low.get(), F_DUPFD_CLOEXEC, 3)};
}
#endif

/// The failure of a system call that was to do `action` to `subject`.
inline error system_failure(std::string_view action, std::string_view subject, int number = errno) {
  const errc code = number == ENOENT   ? errc::absent
                    : number == EACCES ? errc::permission_denied
                                       : errc::io;
  // A missing file may yet appear.
  error failure{code,
                cat("cannot ", action, " ", subject, ": ", std::generic_category().message(number)),
                code == errc::absent};
  return failure.with_hint(number == EMFILE ? "raise the limit with `ulimit -n`" : "");
}

}  // namespace roster::detail
