#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <roster/detail/checked_jobs.hpp>
#include <roster/detail/renumber.hpp>
#include <roster/resolution.hpp>

namespace roster {

/// `found` with the job `from`, if it has one, named `to`: `master` to `chief`, for instance.
inline result<resolution> rename_job(resolution found, std::string_view from, std::string_view to) {
  if (auto named = detail::check_job_name(to); !named) return named.error();
  // Copies, since the names may be views into `found`.
  const auto seat_of = [from = std::string{from}, to = std::string{to}](const task_id& id) {
    return task_id{id.job == from ? to : id.job, id.index};
  };
  return detail::renumber(std::move(found), seat_of);
}

}  // namespace roster
