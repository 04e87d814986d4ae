#pragma once

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/run/detail/output/last_lines.hpp>
#include <roster/run/detail/output/line_buffer.hpp>
#include <roster/run/detail/output/line_marker.hpp>
#include <roster/run/detail/output/log_folder.hpp>
#include <roster/run/detail/output/output_relay.hpp>
#include <roster/run/detail/output/progress_clock.hpp>
#include <roster/run/detail/output/worker_terminal.hpp>
#include <roster/run/detail/process/worker_plan.hpp>

namespace roster::detail {

/// Carries what the workers write from their pipes to the relay and the log files. It never blocks.
class output_pump {
 public:
  /// An empty `log_dir` keeps no files. `progress` is for the `progress_clock`.
  output_pump(const std::string& log_dir, const std::string& progress)
      : logs_{log_dir.empty() ? nullptr : std::make_unique<log_folder>(log_dir)},
        progress_{progress} {}

  /// Begins a round. With `interactive`, a worker may wait for an answer to an unfinished line.
  void begin(std::uint64_t round, std::size_t workers, bool interactive, output_relay& relay) {
    round_ = round;
    relay_ = &relay;
    marked_ = workers > 1;
    may_prompt_ = interactive || !marked_;
    // Each round's end adds to a full relay, which must not go on for ever.
    dropping_ = relay.swamped();
    ending_ = false;
    is_interactive_ = interactive;
    progress_.begin(clock::now());
  }

  /// The round's processes have only the grace period left, which a slow reader should not use up.
  void begin_ending() { ending_ = true; }

  /// Adds the next worker, with the pipes or terminals of its standard output and error.
  void add(const worker_plan& worker, descriptor out, descriptor err) {
    const auto log = logs_ ? logs_->create(round_, worker.label, worker.ranked) : nullptr;
    const std::string mark = marked_ ? cat("[", worker.label, "] ") : "";
    const auto add_stream = [&](descriptor source, int number) {
      const bool is_terminal = ::isatty(source.get()) == 1;
      pipes_.push_back({std::move(source), number, writers_, mark, log, line_buffer{may_prompt_},
                        worker.ranked, worker.is_shown, is_terminal});
    };
    ++writers_;
    add_stream(std::move(out), 1);
    // If there is only one worker, its streams mix as they would without roster.
    if (marked_) ++writers_;
    add_stream(std::move(err), 2);
  }

  /// Whether the pipes are left unread for now, since there is no room for more.
  bool full() const {
    if (pipes_.empty()) return false;
    return (ending_ ? relay_->overfull() : relay_->full()) || (logs_ && logs_->full());
  }

  /// Adds the pipes to wait for, and returns when to call `pump` even if none is ready.
  clock::time_point watch(std::vector<pollfd>& wanted) const {
    if (full()) return from_now(std::chrono::milliseconds{10});
    auto due = clock::time_point::max();
    for (const stream& each : pipes_) {
      wanted.push_back({each.source.get(), POLLIN, 0});
      due = std::min(due, each.lines.due());
    }
    return due;
  }

  /// Passes on what is ready. `polled` has the `count` entries that `watch` added.
  void pump(const pollfd* polled, std::size_t count) {
    const auto now = clock::now();
    if (full()) progress_.restart(now);
    // It goes on from where it last had to stop, so that a worker with much output cannot starve
    // the others.
    for (std::size_t done = 0; done < count && !full(); ++done) {
      turn_ = (turn_ + 1) % count;
      stream& each = pipes_[turn_];
      if (polled[turn_].revents != 0) read_some(each);
      if (!each.is_shown && is_interactive_ && is_at_prompt(each)) reveal(turn_);
      if (each.lines.due() <= now) pass(each, each.lines.release());
    }
    pass_on_log_warning();
  }

  /// All that a worker has written by now, as far as it is kept.
  last_output output_of(std::size_t worker) {
    stream& out = pipes_[2 * worker];
    stream& err = pipes_[2 * worker + 1];
    read_rest(out);
    read_rest(err);
    return {{std::string{out.tail.last()}, out.written_at},
            {std::string{err.tail.last()}, err.written_at}};
  }

  const progress_clock& progress() const { return progress_; }

  /// Whether a worker's last words to a terminal are a debugger's prompt, such as `(Pdb) `.
  bool shows_prompt() const {
    return is_interactive_ && std::any_of(pipes_.begin(), pipes_.end(), is_at_prompt);
  }

  /// Ends the round, whose processes are gone.
  void finish() {
    for (stream& each : pipes_) {
      read_rest(each);
      close(each);
      if (each.log && each.number == 2) logs_->close(each.log);
    }
    pipes_.clear();
  }

  /// Whether the log files have all that was read.
  bool logs_written() {
    const bool written = !logs_ || logs_->written();
    pass_on_log_warning();
    return written;
  }

  /// As `drain` and `finish` of `log_folder`.
  bool drain_logs(const context& ctx) { return !logs_ || logs_->drain(ctx); }
  std::string finish_logs() { return logs_ ? logs_->finish() : ""; }

 private:
  struct stream {
    descriptor source;
    int number;
    std::uint64_t writer;
    std::string mark;
    std::shared_ptr<log_folder::file> log;
    line_buffer lines;
    bool ranked;
    bool is_shown;
    bool is_terminal;
    stream_tail tail{};
    clock::time_point written_at{};
  };

  // A line editor echoes what has been typed after the prompt.
  static bool is_at_prompt(const stream& from) {
    const std::string_view end = from.tail.last(256);
    const std::string line = harmless_line(end.substr(end.rfind('\n') + 1));
    return from.source &&
           (starts_with(line, "(Pdb") || starts_with(line, "ipdb>") || starts_with(line, ">>>") ||
            ends_with(end, "db) ") || ends_with(end, "db> ") || ends_with(end, ">>> "));
  }

  // A debugger in a hidden rank would look like a hang.
  void reveal(std::size_t index) {
    stream& from = pipes_[index];
    pass(from, from.lines.release());
    from.is_shown = pipes_[index ^ 1U].is_shown = true;
    show(from, last_lines_in(from.tail.last(400)) + " ");
  }

  std::size_t read_some(stream& from) {
    if (!from.source) return 0;
    char block[32768];
    const auto count = ::read(from.source.get(), block, sizeof block);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) close(from);
    if (count <= 0) return 0;
    const std::string_view bytes{block, static_cast<std::size_t>(count)};
    from.tail.add(bytes);
    from.written_at = clock::now();
    if (from.ranked) progress_.note(from.tail, bytes.size(), from.written_at);
    if (from.is_terminal) copy_window_size(from.number, from.source);
    // What echoes a key must not wait for the end of the line.
    pass(from, from.is_terminal ? std::string{bytes} : from.lines.add(bytes, from.written_at));
    return bytes.size();
  }

  // Only what is there now, since something that the worker started may write for ever. One read
  // more finds the end, if that has come.
  void read_rest(stream& from) {
    int waiting = 0;
    if (!from.source || ::ioctl(from.source.get(), FIONREAD, &waiting) != 0) return;
    // A terminal counts only the first of its buffers.
    if (from.is_terminal) waiting = 128 << 10;
    for (std::size_t taken = 0; taken <= static_cast<std::size_t>(waiting);) {
      const std::size_t count = read_some(from);
      if (count == 0) return;
      taken += count;
    }
  }

  void close(stream& from) {
    if (!from.source) return;
    from.source = descriptor{};
    pass(from, from.lines.release());
    // If there is only one worker, its standard output may be data, so nothing is added to it.
    if (marked_ || from.number == 2 || from.is_terminal)
      relay_->write(from.number, marker_of(from).end_line(from.writer));
  }

  void pass(const stream& from, const std::string& text) {
    if (text.empty()) return;
    if (from.log) logs_->append(from.log, text);
    if (from.is_shown) show(from, text);
  }

  void show(const stream& from, const std::string& text) {
    if (dropping_ && relay_->swamped()) return relay_->drop(from.number, text.size());
    relay_->write(from.number, marker_of(from).pass(from.writer, from.mark, text));
  }

  line_marker& marker_of(const stream& from) {
    return from.number == 2 || relay_->streams_are_joined() ? err_marker_ : out_marker_;
  }

  void pass_on_log_warning() {
    if (!logs_) return;
    if (auto warning = logs_->take_warning()) relay_->log(log_level::warning, std::move(*warning));
  }

  std::unique_ptr<log_folder> logs_;
  progress_clock progress_;
  output_relay* relay_ = nullptr;
  std::vector<stream> pipes_;
  line_marker out_marker_;
  line_marker err_marker_;
  std::uint64_t round_ = 0;
  std::uint64_t writers_ = 0;
  std::size_t turn_ = 0;
  bool marked_ = false;
  bool may_prompt_ = false;
  bool is_interactive_ = false;
  bool dropping_ = false;
  bool ending_ = false;
};

}  // namespace roster::detail
