#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include <roster/detail/text.hpp>
#include <roster/resolution.hpp>

// The last step to a resolution, for jobs whose addresses have been checked.
namespace roster::detail {

inline result<void> check_job_name(std::string_view name) {
  bool sound = !name.empty();
  for (const char c : name) sound = sound && !is_control(c);
  if (sound) return {};
  return invalid("the job name ", quote(name), " is empty or holds a control character");
}

inline result<resolution> resolution_of(std::vector<job> jobs) {
  auto spec = cluster_spec::make(std::move(jobs));
  if (!spec) return spec.error();
  return resolution{std::move(*spec)};
}

}  // namespace roster::detail
