#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <roster/os/detail/descriptor.hpp>
#include <roster/result.hpp>

namespace roster::detail {

/// Wakes a thread that waits in `poll`.
class wakeup_pipe {
 public:
  static result<wakeup_pipe> open() {
    int ends[2] = {};
    if (::pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return system_failure("open", "a pipe");
    wakeup_pipe opened;
    opened.reader_ = descriptor{ends[0]};
    opened.writer_ = descriptor{ends[1]};
    return opened;
  }

  /// Readable from a `wake` until the next `clear`.
  const descriptor& reader() const { return reader_; }

  void wake() const { [[maybe_unused]] const auto count = ::write(writer_.get(), "", 1); }

  void clear() const {
    char bytes[256];
    [[maybe_unused]] const auto count = ::read(reader_.get(), bytes, sizeof bytes);
  }

 private:
  wakeup_pipe() = default;

  descriptor reader_;
  descriptor writer_;
};

}  // namespace roster::detail
