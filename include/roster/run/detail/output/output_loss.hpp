#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <roster/detail/message.hpp>

namespace roster::detail {

/// Why output was lost, from an `errno`. `ECANCELED` stands for a reader that was given up on.
inline std::string loss_reason(int failure) {
  return failure == ECANCELED ? "its reader did not keep up"
                              : std::generic_category().message(failure);
}

inline std::string lost_output(std::uint64_t bytes) {
  if (bytes == 0) return "some output was lost";
  return std::to_string(bytes) +
         (bytes == 1 ? " byte of output was lost" : " bytes of output were lost");
}

/// The `errno` of a write that failed after it had returned, or 0. A network file system reports
/// those only when a descriptor is closed.
inline int late_write_failure(int file) {
  const int copy = ::fcntl(file, F_DUPFD_CLOEXEC, 0);
  return copy >= 0 && ::close(copy) != 0 ? errno : 0;
}

/// Adds a clause to a report, either of which may be empty.
inline void add_clause(std::string& report, std::string_view clause) {
  report.append(report.empty() || clause.empty() ? "" : "; ").append(clause);
}

/// The account of what one kind of destination has lost in a whole job. Any thread may use it.
class output_loss {
 public:
  /// Notes that `bytes` did not reach `place`; 0 if their number is not known.
  void add(std::size_t bytes, std::string_view place, int failure) {
    const std::lock_guard<std::mutex> lock{mutex_};
    bytes_ += bytes;
    if (cause_.empty()) cause_ = cat("cannot write to ", place, ": ", loss_reason(failure));
  }

  /// A warning of the first loss, once.
  std::optional<std::string> take_warning() {
    const std::lock_guard<std::mutex> lock{mutex_};
    if (cause_.empty() || std::exchange(has_warned_, true)) return std::nullopt;
    return cause_ + "; the job goes on, but its status will not be 0";
  }

  /// How much was lost, and the first cause; empty if nothing was.
  std::string report() const {
    const std::lock_guard<std::mutex> lock{mutex_};
    if (cause_.empty()) return {};
    return cat(lost_output(bytes_), ": ", cause_);
  }

 private:
  mutable std::mutex mutex_;
  std::string cause_;
  std::uint64_t bytes_ = 0;
  bool has_warned_ = false;
};

/// Writes to a destination that may fail for a while, and puts a line where something is missing.
class gap_marker {
 public:
  /// Writes `text`, after the line for a gap before it. `write(std::string_view&)` is as
  /// `write_in_parts`, and so are the result and what is left in `text`.
  template <class Write>
  int pass(std::string_view& text, Write write) {
    int failure = mark(write);
    if (failure == 0) failure = send(text, write);
    if (failure != 0) skip(text.size(), failure);
    return failure;
  }

  /// Notes that `bytes` are missing here.
  void skip(std::size_t bytes, int failure) {
    if (missing_ == 0) failure_ = failure;
    missing_ += bytes;
  }

 private:
  template <class Write>
  int mark(Write& write) {
    if (missing_ == 0) return 0;
    const std::string line = cat(mid_line_ ? "\n" : "", "roster: ", lost_output(missing_),
                                 " here: ", loss_reason(failure_), "\n");
    std::string_view rest = line;
    const int failure = send(rest, write);
    if (failure == 0) missing_ = 0;
    return failure;
  }

  template <class Write>
  int send(std::string_view& text, Write& write) {
    const std::string_view whole = text;
    const int failure = write(text);
    const std::size_t written = whole.size() - text.size();
    if (written != 0) mid_line_ = whole[written - 1] != '\n';
    return failure;
  }

  std::uint64_t missing_ = 0;
  int failure_ = 0;
  bool mid_line_ = false;
};

}  // namespace roster::detail
