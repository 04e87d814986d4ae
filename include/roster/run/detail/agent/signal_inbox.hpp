#pragma once

#include <poll.h>
#include <unistd.h>

#include <optional>

namespace roster::detail {

/// Reads `run_options::signal_pipe`.
class signal_inbox {
 public:
  explicit signal_inbox(int pipe) : pipe_{pipe} {}

  /// What to wait for. It is negative if nothing more can come.
  int reader() const { return pipe_; }

  /// It never blocks.
  std::optional<int> take() {
    pollfd wanted{pipe_, POLLIN, 0};
    if (::poll(&wanted, 1, 0) <= 0) return std::nullopt;
    unsigned char number = 0;
    if (::read(pipe_, &number, 1) == 1) return number;
    pipe_ = -1;
    return std::nullopt;
  }

 private:
  int pipe_;
};

}  // namespace roster::detail
