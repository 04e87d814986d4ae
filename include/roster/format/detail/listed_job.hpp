#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <roster/address.hpp>
#include <roster/detail/checked_jobs.hpp>
#include <roster/format/detail/job_spelling.hpp>
#include <roster/format/read_options.hpp>
#include <roster/resolution.hpp>

// What the readers of documents share on the way to a resolution.
namespace roster::detail {

inline result<resolution> resolution_of(job only) {
  if (auto named = check_job_name(only.name()); !named) return named.error();
  std::vector<job> jobs;
  jobs.push_back(std::move(only));
  return resolution_of(std::move(jobs));
}

inline std::string_view job_or_worker(const read_options& options) {
  return options.job.empty() ? std::string_view{"worker"} : options.job;
}

inline result<void> refuse_job_option(const read_options& options) {
  if (options.job.empty()) return {};
  return invalid("it names its own jobs, so it cannot be given the job ", quote(options.job));
}

inline error at_line(std::size_t line, const error& cause) {
  return cause.within(cat("line ", line));
}

/// A job in a text document, with the lines that errors will name.
struct listed_job {
  struct entry {
    std::int32_t index = 0;
    std::string address;
    std::size_t line = 0;
  };
  std::string name;
  std::size_t line = 0;
  std::vector<entry> tasks;
};

/// Warns of misspelt roles, and of the first doubtful host.
inline void add_doubts(const std::vector<listed_job>& jobs, const read_options& options) {
  if (options.warnings == nullptr) return;
  short_list misspelt;
  std::string host_doubt;
  for (const listed_job& listed : jobs) {
    const std::string_view usual = usual_job_name(listed.name);
    if (!usual.empty() && listed.name != options.job) {
      misspelt.add(cat(quote(listed.name), " (line ", listed.line, ") is usually ", quote(usual)));
    }
    for (const auto& each : listed.tasks) {
      if (!host_doubt.empty()) break;
      host_doubt = doubt_of_host(host_as_written(each.address), options);
      if (!host_doubt.empty()) add_warning(options, cat("line ", each.line, ": ", host_doubt));
    }
  }
  if (misspelt.empty()) return;
  add_warning(options, cat("a job whose name is not spelt exactly like a role is treated as a "
                           "separate job, ranked after the workers: ",
                           misspelt.str()));
}

/// As `check_addresses`, with errors that name the line.
inline result<resolution> admit_lines(const std::vector<listed_job>& jobs,
                                      const read_options& options) {
  if (jobs.empty()) return invalid("it lists no jobs");
  std::vector<job> checked;
  for (const listed_job& listed : jobs) {
    if (auto named = check_job_name(listed.name); !named) {
      return at_line(listed.line, named.error());
    }
    job& tasks = checked.emplace_back(listed.name);
    const std::uint16_t port = options.ports.of(listed.name);
    for (const auto& each : listed.tasks) {
      if (auto real = check_is_a_host(each.address, options); !real) {
        return at_line(each.line, real.error());
      }
      const auto where = parse_address(each.address, port);
      if (!where) return at_line(each.line, where.error());
      tasks.add(each.index, to_string(*where));
    }
    if (const auto repeated = job_access::put_in_order(tasks)) {
      std::size_t line = 0;
      for (const auto& each : listed.tasks) line = each.index == *repeated ? each.line : line;
      return at_line(line,
                     invalid("job ", quote(listed.name), " has two tasks with index ", *repeated)
                         .with_hint("give each a key of its own"));
    }
  }
  add_doubts(jobs, options);
  return resolution_of(std::move(checked));
}

}  // namespace roster::detail
