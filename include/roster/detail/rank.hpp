#pragma once

#include <string_view>
#include <vector>

#include <roster/cluster_spec.hpp>

namespace roster::detail {

/// Whether a job's tasks have flat ranks: all do but those of `ps` and `evaluator`.
constexpr bool has_rank(std::string_view job_name) {
  return job_name != "ps" && job_name != "evaluator";
}

/// The jobs that have flat ranks, in rank order: `chief` or `master`, `worker`, then the rest by
/// name. The pointers are into `spec`.
inline std::vector<const job*> ranked_jobs(const cluster_spec& spec) {
  std::vector<const job*> jobs;
  const auto leads = [](std::string_view name) {
    return name == "chief" || name == "master" || name == "worker";
  };
  // The leading names happen to be in alphabetical order, as the spec is.
  for (const job& each : spec) {
    if (leads(each.name())) jobs.push_back(&each);
  }
  for (const job& each : spec) {
    if (!leads(each.name()) && has_rank(each.name())) jobs.push_back(&each);
  }
  return jobs;
}

/// Every job: the ranked ones in rank order, then the rest by name.
inline std::vector<const job*> jobs_by_rank(const cluster_spec& spec) {
  std::vector<const job*> jobs = ranked_jobs(spec);
  for (const job& each : spec) {
    if (!has_rank(each.name())) jobs.push_back(&each);
  }
  return jobs;
}

}  // namespace roster::detail
