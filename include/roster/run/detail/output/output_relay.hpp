#pragma once

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <roster/context.hpp>
#include <roster/os/detail/descriptor.hpp>
#include <roster/os/detail/wakeup_pipe.hpp>
#include <roster/os/detail/write_stream.hpp>
#include <roster/run/detail/output/output_loss.hpp>
#include <roster/run/detail/output/worker_terminal.hpp>
#include <roster/run/detail/output/write_queue.hpp>

namespace roster::detail {

/// Writes to standard output, standard error and the log on a thread of its own, so that a slow
/// reader holds up nobody else. Any thread may call it, and only `drain` and `finish` block.
///
/// The destructor waits for a moment only. If the log's sink is stuck then, that one call outlasts
/// it.
class output_relay {
 public:
  /// Log lines go to the sink of `ctx`. Tests give other descriptors for the two streams.
  explicit output_relay(const context& ctx, int out = STDOUT_FILENO, int err = STDERR_FILENO)
      : ends_{std::make_shared<destinations>(ctx, out, err)} {}

  /// Adds text for stream 1 or 2. What a stream refuses is lost, and leaves a marked gap.
  void write(int stream, std::string text) {
    if (text.empty()) return;
    const std::size_t size = text.capacity();
    queue_.add(size, [ends = ends_, stream, text = std::move(text)](const auto& abandoned) {
      ends->write(stream, text, abandoned);
    });
  }

  /// Leaves a marked gap in the place of `bytes` for which there is no room.
  void drop(int stream, std::size_t bytes) {
    queue_.add(0, [ends = ends_, stream, bytes](const auto& abandoned) {
      ends->gap_of(stream).skip(bytes, ECANCELED);
      ends->lose(stream, bytes, ECANCELED, abandoned);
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

  /// Has `tell()` called in its turn, and then wakes `waiter`. The result turns true in between. If
  /// it is dropped before that turn, there is no call.
  template <class Tell>
  std::shared_ptr<const std::atomic<bool>> call_and_wake(
      Tell tell, std::shared_ptr<const wakeup_pipe> waiter) {
    auto has_returned = std::make_shared<std::atomic<bool>>(false);
    queue_.add(4096, [tell = std::move(tell), waiter = std::move(waiter),
                      wanted = std::weak_ptr{has_returned}](const auto& abandoned) {
      const auto returned = wanted.lock();
      if (!returned || abandoned) return;
      tell();
      *returned = true;
      waiter->wake();
    });
    return has_returned;
  }

  /// Whether those who can wait should write no more for now.
  bool full() const { return queue_.full(); }

  /// The same for those whose time is running out, who get as much room again.
  bool overfull() const { return queue_.backlog() >= 2 * write_queue::capacity; }

  /// Whether even what cannot wait has piled up, as when nobody reads for many rounds.
  bool swamped() const { return queue_.backlog() >= 4 * write_queue::capacity; }

  /// Whether both streams lead to one place, such as a terminal.
  bool streams_are_joined() const { return ends_->joined; }

  /// Says that the streams get no more text, so that a gap at their very end is marked too.
  void end_streams() {
    queue_.add(0, [ends = ends_](const auto& abandoned) { ends->end(abandoned); });
  }

  /// Waits until all is written, or the context ends. Returns whether all is.
  bool drain(const context& ctx) { return queue_.drain(ctx); }

  /// Stops waiting for readers: from now on, what they do not take at once is lost. Returns a
  /// report of all that has been lost, which is empty if nothing has.
  std::string finish() {
    ends_->hurried = true;
    const bool is_done = drain(context{}.with_timeout(std::chrono::seconds{2}));
    std::string report = ends_->out_loss.report();
    add_clause(report, ends_->err_loss.report());
    return is_done || !report.empty() ? report : "some output was lost: a write did not return";
  }

 private:
  struct destinations {
    destinations(context log_context, int out_number, int err_number)
        : ctx{std::move(log_context)},
          out{out_number},
          err{err_number},
          joined{is_same_file(out, err)} {}

    void write(int stream, std::string_view text, const write_queue::abandoned& abandoned) {
      if (!text.empty() && (stream == 2 || joined)) mid_line = text.back() != '\n';
      const int failure = gap_of(stream).pass(text, [&](std::string_view& rest) {
        return deliver(stream == 1 ? out : err, rest, abandoned);
      });
      if (!text.empty()) lose(stream, text.size(), failure, abandoned);
    }

    void lose(int stream, std::size_t bytes, int failure, const write_queue::abandoned& abandoned) {
      output_loss& loss = stream == 1 ? out_loss : err_loss;
      loss.add(bytes, stream == 1 ? "standard output" : "standard error", failure);
      const auto warning = loss.take_warning();
      if (warning && !hurried) log(log_level::warning, *warning, abandoned);
    }

    void end(const write_queue::abandoned& abandoned) {
      for (const int stream : {1, 2}) {
        write(stream, "", abandoned);
        const int failure = late_write_failure(stream == 1 ? out : err);
        if (failure != 0) lose(stream, 0, failure, abandoned);
      }
    }

    void log(log_level level, std::string_view line, const write_queue::abandoned& abandoned) {
      // A warning is likely to be shown, and must not be lost at the end of a progress bar.
      std::string_view line_end = "\n";
      if (level == log_level::warning && std::exchange(mid_line, false))
        deliver(err, line_end, abandoned);
      if (!abandoned) ctx.log(level, line);
    }

    int deliver(int sink, std::string_view& text, const write_queue::abandoned& abandoned) const {
      const auto patience = hurried ? std::chrono::milliseconds{0} : cancellation_latency;
      return write_stream(sink, text, patience,
                          [&](bool stalled) { return abandoned || (stalled && hurried); });
    }

    gap_marker& gap_of(int stream) { return stream == 2 || joined ? err_gap : out_gap; }

    const context ctx;
    const int out;
    const int err;
    const bool joined;
    gap_marker out_gap;
    gap_marker err_gap;
    output_loss out_loss;
    output_loss err_loss;
    std::atomic<bool> hurried{false};
    bool mid_line = false;
  };

  std::shared_ptr<destinations> ends_;
  write_queue queue_;
};

}  // namespace roster::detail
