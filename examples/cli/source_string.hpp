#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <roster/result.hpp>

#include "text.hpp"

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
  std::string_view argument = text;
  const auto head = take_prefix(argument, ':');
  std::string_view kind = head ? *head : std::exchange(argument, {});
  const auto job = take_prefix(kind, '=');
  if ((job && job->empty()) || kind.empty() || (head && argument.empty())) {
    return invalid("cannot read the source ", roster::in_quotes(text))
        .with_hint("write [JOB=]KIND[:ARGUMENT]");
  }
  return source_string{job.value_or(""), std::string{kind}, std::string{argument}};
}

}  // namespace cli
