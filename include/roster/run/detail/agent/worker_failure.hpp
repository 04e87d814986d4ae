#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <roster/detail/message.hpp>
#include <roster/detail/text.hpp>
#include <roster/detail/time.hpp>
#include <roster/printable.hpp>

namespace roster::detail {

enum class failure_kind : std::uint32_t {
  error = 0,
  signal = 1,  // That roster did not send.
  memory = 2,
  slow_exit = 3,        // It had shown an error, and was still running.
  lost_connection = 4,  // To something that may be a peer.
  lost_peer = 5,        // So it is a victim.
  survivor = 6,         // All the others are victims.
  hang = 7,             // Of the whole job. `ending` says all, and the last lines are the evidence.
};

/// The worker whose failure has ended a round. It travels to all hosts; see `wire/fields.hpp`.
struct worker_failure {
  std::string worker;
  std::string host;
  std::int32_t status = 0;  // As a shell gives it.
  std::string ending{};
  std::string last_lines{};
  bool is_final = false;  // No restart could help.
  std::optional<std::int32_t> rank{};
  std::uint64_t round = 0;
  std::uint64_t time = 0;  // In seconds since 1970.
  failure_kind kind{};
  std::string others{};  // A line on the other ranks that have failed.
  // Of a hang.
  duration silence{};
  std::vector<std::int32_t> outliers{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.worker);
    field(2, x.host);
    field(3, x.status);
    field(4, x.ending);
    field(5, x.last_lines);
    field(6, x.is_final);
    field(7, x.rank);
    field(8, x.round);
    field(9, x.time);
    field(10, x.kind);
    field(11, x.others);
    field(12, x.silence);
    field(13, x.outliers);
  }
};

/// A victim's status says nothing of the cause.
inline bool has_fatal_status(const worker_failure& failure, const std::vector<int>& fatal) {
  return failure.kind != failure_kind::lost_peer &&
         std::count(fatal.begin(), fatal.end(), failure.status) != 0;
}

/// Such as `rank 3 on oak exited with status 1`.
inline std::string describe(const worker_failure& failure) {
  if (failure.kind == failure_kind::hang) return failure.ending;
  return cat(failure.worker, " on ", failure.host, " ", failure.ending);
}

/// The same failure with only its most telling line, which is short enough to keep for every later
/// round.
inline worker_failure in_brief(worker_failure failure) {
  const std::string& lines = failure.last_lines;
  failure.last_lines =
      printable(failure.kind == failure_kind::hang ? lines.substr(0, lines.find('\n'))
                                                   : lines.substr(lines.rfind('\n') + 1));
  failure.others.clear();
  failure.outliers.clear();
  return failure;
}

inline std::string with_last_lines(std::string text, const worker_failure& failure) {
  if (!failure.last_lines.empty())
    text += failure.kind == failure_kind::hang ? ":" : "; its last lines:";
  for (std::string_view rest = failure.last_lines; !rest.empty();) {
    text += cat("\n  ", take_field(rest, "\n"));
  }
  return failure.others.empty() ? text : cat(text, "\n", failure.others);
}

}  // namespace roster::detail
