#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <roster/detail/text.hpp>
#include <roster/result.hpp>

// The jobs that have succeeded under a lease: a line `JOB TIME` for each, the latest first.
namespace roster::detail {

/// A lease may serve one job after another for years, and an annotation has little room.
inline constexpr std::size_t successes_kept = 100;

inline result<void> check_job_identity(std::string_view job) {
  if (job.size() == 16 && job.find_first_not_of("0123456789abcdef") == std::string_view::npos)
    return {};
  return invalid("a job's identity must be 16 lower-case hexadecimal digits, but is ", quote(job));
}

inline std::optional<std::string> time_of_success(std::string_view log, std::string_view job) {
  while (!log.empty()) {
    std::string_view line = take_field(log, "\n");
    if (take_word(line) == job) return std::string{take_word(line)};
  }
  return std::nullopt;
}

inline std::string with_success(std::string_view log, std::string_view job, std::string_view time) {
  std::string longer = cat(job, " ", time);
  for (std::size_t kept = 1; kept < successes_kept && !log.empty(); ++kept) {
    longer += cat("\n", take_field(log, "\n"));
  }
  return longer;
}

}  // namespace roster::detail
