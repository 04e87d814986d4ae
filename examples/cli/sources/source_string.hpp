#pragma once

#include <string>
#include <string_view>

#include <roster/detail/text.hpp>
#include <roster/result.hpp>

namespace cli {

/// A SOURCE of the command line: `[JOB=]KIND[:ARGUMENT]`.
struct source_string {
  std::string job;       ///< Empty if none is written.
  std::string kind;      ///< Such as `gce`.
  std::string argument;  ///< Empty if none is written.

  /// The job of a source that does not name its own.
  std::string job_or_worker() const { return job.empty() ? "worker" : job; }
};

/// Splits a SOURCE. `JOB=` counts only before the first colon, since a selector holds `=` too.
inline roster::result<source_string> parse_source(std::string_view text) {
  using namespace roster::detail;
  std::string_view argument = text;
  std::string_view kind = take_field(argument, ":");
  const bool has_job = contains(kind, "=");
  const std::string_view job = has_job ? take_field(kind, "=") : "";
  if ((has_job && job.empty()) || kind.empty() || (argument.empty() && contains(text, ":"))) {
    return invalid("cannot read the source ", quote(text), "; write [JOB=]KIND[:ARGUMENT]");
  }
  return source_string{std::string{job}, std::string{kind}, std::string{argument}};
}

}  // namespace cli
