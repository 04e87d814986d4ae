#pragma once

#include <cstddef>

#include <roster/limits.hpp>
#include <roster/result.hpp>

namespace roster::detail {

inline result<void> check_document_size(std::size_t bytes) {
  if (bytes <= limits::document_bytes) return {};
  return fail(errc::limit_exceeded, "larger than the limit of ", limits::document_bytes >> 20U,
              " MiB");
}

inline result<void> check_counts(std::size_t jobs, std::size_t tasks) {
  if (jobs <= limits::jobs && tasks <= limits::tasks) return {};
  return fail(errc::limit_exceeded, "more than the limit of ", limits::jobs, " jobs or ",
              limits::tasks, " tasks");
}

}  // namespace roster::detail
