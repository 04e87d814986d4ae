#pragma once

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <roster/detail/text.hpp>
#include <roster/run/detail/agent/worker_failure.hpp>
#include <roster/run/detail/health/python_stack.hpp>
#include <roster/run/detail/output/last_lines.hpp>

// What a worker's last output says of why it has failed.
namespace roster::detail {

/// PyTorch puts `[rank3]: ` before each line of a traceback.
inline std::string_view without_rank(std::string_view line) {
  std::string_view rest = line;
  if (!consume(rest, "[rank") || !parse_index(take_field(rest, "]")) || !consume(rest, ":"))
    return line;
  consume(rest, " ");
  return rest;
}

struct python_error {
  std::string root{};  // The message of the first exception in the chain; empty if there is none.
  std::size_t lines_after = 0;  // Since the last exception's first line.
};

/// Finds the last traceback that has ended a program or been logged. An error in a `finally` or at
/// exit often speaks of a closed connection, although the one before it was the rank's own.
inline python_error last_python_error(std::string_view output) {
  constexpr std::size_t most_lines = 8;
  python_error found;
  bool is_in_frames = false;
  bool is_follow_up = false;
  bool is_root = false;
  while (!output.empty()) {
    const std::string_view line = without_rank(take_field(output, "\n"));
    if (trim(line).empty()) continue;
    if (ends_with(trim(line), "Traceback (most recent call last):")) {
      is_root = !std::exchange(is_follow_up, false) || found.root.empty();
      if (is_root) found.root.clear();
      is_in_frames = true;
    } else if (contains_any(line, {"During handling of the above exception", "Exception ignored",
                                   "The above exception was the direct cause"})) {
      is_follow_up = true;
      is_root = false;
    } else if (!is_in_frames || !is_space(line.front())) {
      found.lines_after = std::exchange(is_in_frames, false) ? 0 : found.lines_after + 1;
      // The logs of C++ begin so, and are no part of the message.
      is_root = is_root && (found.lines_after == 0 || !starts_with(line, "["));
      if (is_root && found.lines_after < most_lines) found.root += cat(line, "\n");
    }
  }
  return found;
}

/// What one line says of a lost peer. The words are those of Gloo, NCCL, PyTorch's store and JAX.
/// Some are also logged by workers that go on, and count only if the line `is_fatal`.
inline failure_kind kind_by_line(std::string_view text, bool is_fatal) {
  const std::string line = to_lower(text);
  if (contains_any(line, {"retrying", "will retry", "nccl info"})) return failure_kind::error;
  if (contains_any(line,
                   {"connection closed by peer", "connection closed by remote peer",
                    "remote process exited", "ncclremoteerror", "collective operation timeout",
                    "another task died", "distributed service detected fatal errors"}) ||
      (contains(line, "distnetworkerror") && !contains(line, "in use"))) {
    return failure_kind::lost_peer;
  }
  if (!is_fatal) return failure_kind::error;
  const bool is_cut = contains_any(line, {"connection reset", "broken pipe", "connection refused",
                                          "connection closed", "socket closed"});
  const bool is_late = contains_any(line, {"timed out", "timeout caused", "socket timeout"});
  if ((is_cut || is_late) && contains_any(line, {"gloo", "nccl", "tcpstore", "diststoreerror"}))
    return failure_kind::lost_peer;
  return is_cut ? failure_kind::lost_connection : failure_kind::error;
}

/// What the last `count` lines say, of which the last `fatal` are a worker's last words.
inline failure_kind kind_by_lines(std::string_view text, std::size_t count, std::size_t fatal) {
  failure_kind found = failure_kind::error;
  for (std::size_t i = 0; i < count && !text.empty() && found != failure_kind::lost_peer; ++i) {
    text = trim(text);
    const std::size_t begin = text.rfind('\n') + 1;
    const failure_kind kind = kind_by_line(text.substr(begin), i < fatal);
    if (kind != failure_kind::error) found = kind;
    text = text.substr(0, begin);
  }
  return found;
}

/// `error` unless the end of a worker's output shows that it has only lost touch with something.
/// `status` is as a shell gives it, or 0 while the worker runs.
inline failure_kind kind_by_text(std::string_view output, int status) {
  const python_error raised = last_python_error(output);
  const bool has_raised = !raised.root.empty();
  if (status == 128 + SIGABRT) {
    // C++ aborts with a backtrace below its message.
    const std::size_t lines = has_raised ? std::min<std::size_t>(raised.lines_after, 60) : 60;
    const failure_kind kind = kind_by_lines(output, lines, lines);
    if (kind != failure_kind::error) return kind;
  }
  // A traceback that is further up was logged, and the worker has lived on.
  if (has_raised && raised.lines_after <= (status == 1 ? 30U : 8U))
    return kind_by_lines(raised.root, raised.root.size(), raised.root.size());
  return kind_by_lines(output, 15, status == 0 ? 0 : 2);
}

/// The stream with a worker's error. A script's `2>&1` sends a traceback one way, and the script's
/// own words the other.
inline const stream_end& stream_with_error(const last_output& output) {
  const auto has_traceback = [](const stream_end& each) {
    const python_error raised = last_python_error(each.text);
    return !raised.root.empty() && raised.lines_after <= 8;
  };
  const bool is_out =
      trim(output.err.text).empty() || (has_traceback(output.out) && !has_traceback(output.err));
  return is_out ? output.out : output.err;
}

/// Cuts a dump of the fault handler down to the frames that matter. It has every thread and module,
/// and would push the error itself out of the last lines.
inline std::string with_short_dump(std::string_view output) {
  constexpr std::size_t most_frames = 4;
  const std::size_t heading = output.rfind("Fatal Python error: ");
  if (heading == std::string_view::npos) return std::string{output};
  std::string_view dump = output.substr(heading);
  std::string text = cat(output.substr(0, heading), take_field(dump, "\n"), "\n");
  const python_stack stack = parse_fault_dump(dump);
  for (std::size_t i = 0; i < std::min(stack.size(), most_frames); ++i)
    text += cat("  in ", stack[i].function, ", ", stack[i].file, ":", stack[i].line, "\n");
  return text;
}

}  // namespace roster::detail
