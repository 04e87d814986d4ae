#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <roster/detail/message.hpp>
#include <roster/detail/text.hpp>
#include <roster/printable.hpp>

namespace roster::detail {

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
  }
};

/// Such as `rank 3 on oak exited with status 1`.
inline std::string describe(const worker_failure& failure) {
  return cat(failure.worker, " on ", failure.host, " ", failure.ending);
}

/// The same failure with only its last line, which is short enough to keep for every later round.
inline worker_failure in_brief(worker_failure failure) {
  failure.last_lines = printable(failure.last_lines.substr(failure.last_lines.rfind('\n') + 1));
  return failure;
}

inline std::string with_last_lines(std::string text, const worker_failure& failure) {
  if (!failure.last_lines.empty()) text += "; its last lines:";
  for (std::string_view rest = failure.last_lines; !rest.empty();) {
    text += cat("\n  ", take_field(rest, "\n"));
  }
  return text;
}

}  // namespace roster::detail
