#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <roster/detail/duration_text.hpp>
#include <roster/meeting/detail/wire/health_messages.hpp>
#include <roster/meeting/detail/wording.hpp>
#include <roster/run/detail/agent/worker_failure.hpp>
#include <roster/run/detail/health/rank_groups.hpp>

// What agents ask each other about their workers, in a `survey`; see `wire/fields.hpp`.
namespace roster::detail {

enum class health_step : std::uint32_t {
  listen = 0,       // When did you last make progress?
  look = 1,         // And what are your processes' states?
  read_stacks = 2,  // And their stacks, as far as they can be read without harm?
  warn = 3,         // Tell your user of this silence.
  freeze = 4,       // Keep your ranks from moving, since they would when the first is ended.
  end = 5,          // The round has hung.
};

/// A host has this long to read its stacks, and the survey waits twice as long.
inline constexpr std::chrono::seconds time_to_read_stacks{5};

struct health_question {
  health_step step{};
  std::uint64_t round = 0;               // 0 for whichever runs.
  std::optional<worker_failure> hang{};  // With `warn` and `end`.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.step);
    field(2, x.round);
    field(3, x.hang);
  }
};

inline protocol::survey survey_of(std::uint64_t ticket, const health_question& asked) {
  const bool has_answers = asked.step != health_step::warn && asked.step != health_step::end;
  return {ticket, protocol::pack(asked), has_answers ? 2 * time_to_read_stacks : duration{}};
}

/// Of one host, or summed up for the job.
struct health_answer {
  duration silence{};
  std::uint64_t marks = 0;  // It changes with each sign of progress.
  bool has_progressed = false;
  bool is_excused = false;  // The clock does not run, as in a debugger.
  rank_groups groups{};
  std::vector<std::string> problems{};  // Why stacks are lacking.
  std::string host{};

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.silence);
    field(2, x.marks);
    field(3, x.has_progressed);
    field(4, x.is_excused);
    field(5, x.groups);
    field(6, x.problems);
    field(7, x.host);
  }
};

inline health_answer sum_up(const protocol::survey_result& result) {
  constexpr std::size_t most_problems = 3;
  health_answer job{result.answers.empty() ? duration{} : duration::max()};
  std::map<std::string, std::vector<std::string>> hosts_by_problem;
  for (const protocol::payload& each : result.answers) {
    const auto host = protocol::unpack<health_answer>(each);
    job.silence = std::min(job.silence, host.silence);
    job.marks += host.marks;
    job.has_progressed = job.has_progressed || host.has_progressed;
    job.is_excused = job.is_excused || host.is_excused;
    job.groups.insert(job.groups.end(), host.groups.begin(), host.groups.end());
    for (const std::string& problem : host.problems) hosts_by_problem[problem].push_back(host.host);
  }
  job.groups = merge_groups(job.groups);
  for (const auto& [problem, hosts] : hosts_by_problem) {
    if (job.problems.size() == most_problems) break;
    const std::string where = hosts.size() == 1 ? hosts.front() : cat(hosts.size(), " hosts");
    job.problems.push_back(cat("on ", where, ": ", problem));
  }
  if (result.silent.count != 0) job.problems.push_back("no answer from " + describe(result.silent));
  return job;
}

/// The status of a round that has hung, as `timeout` gives it.
inline constexpr int hang_status = 124;

/// The report of a silence, with the groups as its last lines.
inline worker_failure hang_of(duration silence, const rank_groups& groups, bool is_whole) {
  constexpr std::size_t most_ranks = 1024;
  const outliers odd = find_outliers(groups, is_whole);
  const auto seconds = std::chrono::floor<std::chrono::seconds>(silence).count();
  worker_failure hang{"", odd.host, hang_status,
                      cat("no progress for ", seconds == 0 ? in_words(silence) : cat(seconds, " s"),
                          "; ", describe(odd)),
                      table_of(groups, odd)};
  hang.kind = failure_kind::hang;
  hang.silence = silence;
  hang.outliers = odd.ranks;
  hang.outliers.resize(std::min(odd.ranks.size(), most_ranks));
  if (!odd.host.empty()) hang.rank = odd.ranks.front();
  return hang;
}

/// The same from a survey, with its problems.
inline worker_failure hang_of(const health_answer& job, bool is_whole) {
  worker_failure hang = hang_of(job.silence, job.groups, is_whole);
  for (const std::string& each : job.problems) hang.last_lines += "\n" + each;
  return hang;
}

}  // namespace roster::detail
