#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <roster/os/detail/descriptor.hpp>
#include <roster/result.hpp>

namespace roster::detail {

/// Wakes a thread that waits in `poll`.
class doorbell {
 public:
  static result<doorbell> open() {
    int ends[2] = {};
    if (::pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return system_failure("open", "a pipe");
    doorbell opened;
    opened.reader_ = descriptor{ends[0]};
    opened.writer_ = descriptor{ends[1]};
    return opened;
  }

  /// Readable from a `ring` until the next `silence`.
  const descriptor& bell() const { return reader_; }

  void ring() const { [[maybe_unused]] const auto count = ::write(writer_.get(), "", 1); }

  void silence() const {
    char rings[256];
    [[maybe_unused]] const auto count = ::read(reader_.get(), rings, sizeof rings);
  }

 private:
  doorbell() = default;

  descriptor reader_;
  descriptor writer_;
};

}  // namespace roster::detail
