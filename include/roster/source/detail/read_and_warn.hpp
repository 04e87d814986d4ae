#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/context.hpp>
#include <roster/detail/exception_mode.hpp>
#include <roster/format/read_options.hpp>
#include <roster/resolution.hpp>

namespace roster::detail {
inline namespace ROSTER_DETAIL_MODE {

/// What `format` reads from `bytes`. Its error, and its warnings in the log, begin with `place`.
template <class Format, class Bytes>
result<resolution> read_and_warn(Format& format, Bytes& bytes, read_options options,
                                 std::string_view place, const context& ctx) {
  std::vector<std::string> warnings;
  options.warnings = &warnings;
  auto found = format.read(bytes, std::as_const(options));
  if (!found) return found.error().within(place);
  for (const std::string& each : warnings) ctx.log(log_level::warning, cat(place, ": ", each));
  return found;
}

}  // namespace ROSTER_DETAIL_MODE
}  // namespace roster::detail
