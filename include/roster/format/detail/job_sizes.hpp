#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <roster/format/detail/listed_job.hpp>

namespace roster::detail {

/// Reads `ps=2,worker=6`, keeping the order. Each job comes once, with at least one task.
inline result<std::vector<job_size>> parse_job_sizes(std::string_view text) {
  std::vector<job_size> sizes;
  do {
    const std::string_view item = take_field(text, ",");
    std::string_view count = item;
    const std::string_view name = trim(take_field(count, "="));
    const auto size = parse_index(trim(count)).value_or(0);
    if (size == 0 || !check_job_name(name)) {
      return invalid(quote(item),
                     " is not JOB=COUNT with a count of at least 1, as in ps=2,worker=6");
    }
    for (const job_size& earlier : sizes) {
      if (earlier.job == name) return invalid("job ", quote(name), " comes twice");
    }
    sizes.push_back({std::string{name}, static_cast<std::size_t>(size)});
  } while (!text.empty());
  return sizes;
}

}  // namespace roster::detail
