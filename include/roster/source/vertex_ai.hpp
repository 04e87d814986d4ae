#pragma once

#include <cstddef>
#include <iterator>
#include <string>
#include <utility>

#include <roster/format/json.hpp>
#include <roster/rename_job.hpp>
#include <roster/source/env.hpp>

namespace roster {

/// The policy for a Vertex AI training job: `CLUSTER_SPEC`, with worker pools 0 to 3 named `chief`,
/// `worker`, `ps` and `evaluator`.
class vertex_ai {
 public:
  /// `options` give the ports of addresses without one.
  explicit vertex_ai(read_options options = {}) : options_{std::move(options)} {}

  /// The job's pools; `errc::absent` outside Vertex AI.
  result<resolution> resolve(const context& ctx) const {
    constexpr const char* roles[] = {"chief", "worker", "ps", "evaluator"};
    auto found = env<format::json>{"CLUSTER_SPEC", options_}.resolve(ctx);
    for (std::size_t pool = 0; found && pool < std::size(roles); ++pool) {
      found = rename_job(std::move(*found), detail::cat("workerpool", pool), roles[pool]);
      if (!found) return found.error().within("CLUSTER_SPEC");
    }
    return found;
  }

 private:
  read_options options_;
};

}  // namespace roster
