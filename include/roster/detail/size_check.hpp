#pragma once

#include <cstddef>

#include <roster/limits.hpp>
#include <roster/result.hpp>

namespace roster::detail {

inline error too_large_a_document() {
  return fail(errc::limit_exceeded, "larger than the limit of ", limits::document_bytes >> 20U,
              " MiB");
}

inline error too_many_tasks() {
  return fail(errc::limit_exceeded, "more than the limit of ", limits::jobs, " jobs or ",
              limits::tasks, " tasks");
}

inline result<void> check_document_size(std::size_t bytes) {
  if (bytes > limits::document_bytes) return too_large_a_document();
  return {};
}

inline result<void> check_counts(std::size_t jobs, std::size_t tasks) {
  if (jobs > limits::jobs || tasks > limits::tasks) return too_many_tasks();
  return {};
}

}  // namespace roster::detail
