#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <roster/context.hpp>
#include <roster/os/detail/descriptor.hpp>
#include <roster/os/detail/write_stream.hpp>
#include <roster/run/detail/write_queue.hpp>

namespace roster::detail {

/// Writes to standard output, standard error and the log on a thread of its own, so that a slow
/// reader holds up nobody else. Any thread may call it, and only `drain` blocks.
///
/// The destructor waits for a moment only. If the log's sink is stuck then, that one call outlasts
/// it.
class output_relay {
 public:
  /// Log lines go to the sink of `ctx`. Tests give other descriptors for the two streams.
  explicit output_relay(const context& ctx, int out = STDOUT_FILENO, int err = STDERR_FILENO)
      : ends_{std::make_shared<destinations>(ctx, out, err)} {}

  /// Adds text for stream 1 or 2. What a stream refuses is dropped, with one warning.
  void write(int stream, std::string text) {
    if (text.empty()) return;
    const std::size_t size = text.capacity();
    queue_.add(size, [ends = ends_, stream, text = std::move(text)](const auto& abandoned) {
      ends->write(stream, text, abandoned);
    });
  }

  /// Adds a line for the log. Debug lines are dropped while `swamped()`.
  void log(log_level level, std::string line) {
    if (level == log_level::debug && swamped()) return;
    const std::size_t size = line.capacity();
    queue_.add(size, [ends = ends_, level, line = std::move(line)](const auto& abandoned) {
      ends->log(level, line, abandoned);
    });
  }

  /// Has `tell()` called in its turn, unless the relay is `swamped()`.
  template <class Tell>
  void call(Tell tell) {
    if (swamped()) return;
    queue_.add(4096, [tell = std::move(tell)](const auto& abandoned) {
      if (!abandoned) tell();
    });
  }

  /// Whether those who can wait should write no more for now.
  bool full() const { return queue_.full(); }

  /// Whether even what cannot wait has piled up, as when nobody reads for many rounds.
  bool swamped() const { return queue_.backlog() >= std::size_t{4} << 20U; }

  /// Whether both streams lead to one place, such as a terminal.
  bool streams_are_joined() const { return ends_->joined; }

  /// Waits until all is written, or the context ends.
  void drain(const context& ctx) { queue_.drain(ctx); }

 private:
  struct destinations {
    destinations(context log_context, int out_number, int err_number)
        : ctx{std::move(log_context)},
          out{out_number},
          err{err_number},
          joined{same_file(out, err)} {}

    void write(int stream, std::string_view text, const write_queue::abandoned& abandoned) {
      const int failure = deliver(stream == 1 ? out : err, text, abandoned);
      if (stream == 2 || joined) mid_line = text.back() != '\n';
      if (failure == 0 || stream == 2 || std::exchange(warned, true)) return;
      log(log_level::warning,
          system_failure("write to", "standard output", failure).message() +
              "; the job goes on without it",
          abandoned);
    }

    void log(log_level level, std::string_view line, const write_queue::abandoned& abandoned) {
      // A warning is likely to be shown, and must not be lost at the end of a progress bar.
      if (level == log_level::warning && std::exchange(mid_line, false))
        deliver(err, "\n", abandoned);
      if (!abandoned) ctx.log(level, line);
    }

    const context ctx;
    const int out;
    const int err;
    const bool joined;
    bool mid_line = false;
    bool warned = false;
  };

  static bool same_file(int one, int other) {
    struct stat a {};
    struct stat b {};
    return ::fstat(one, &a) == 0 && ::fstat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
  }

  /// Returns the `errno` of a failure, or 0.
  static int deliver(int sink, std::string_view text, const write_queue::abandoned& abandoned) {
    const int failure = write_stream(sink, text, cancellation_latency,
                                     [&abandoned](bool /*stalled*/) -> bool { return abandoned; });
    return abandoned ? 0 : failure;
  }

  std::shared_ptr<destinations> ends_;
  write_queue queue_;
};

}  // namespace roster::detail
