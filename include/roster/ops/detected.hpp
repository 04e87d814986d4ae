#pragma once

#include <string>
#include <utility>

#include <roster/ops/launcher.hpp>
#include <roster/source/first_of.hpp>
#include <roster/source/known_env.hpp>
#include <roster/source/slurm.hpp>

namespace roster {

/// What the sources that `detected` may choose are given.
struct detect_options {
  /// For the variables of `known_env`.
  read_options variables{};
  /// For a Slurm step.
  slurm_options step{};
};

/// The policy that takes the first source whose variables are set, and uses no network: those of
/// `known_env`, then a Slurm step.
class detected {
 public:
  /// With these options for whichever source it finds.
  explicit detected(detect_options options = {}) : options_{std::move(options)} {}

  /// The cluster; `errc::absent`, saying what was looked for, if there is none.
  result<resolution> resolve(const context& ctx) const {
    auto found = first_of{known_env{options_.variables}, slurm{options_.step}}.resolve(ctx);
    if (found) {
      ctx.log(log_level::debug,
              detail::cat("chose ", found->origin(), ", the first source that is present"));
    }
    if (found || found.error().code() != errc::absent) return found;
    const auto starter = find_launcher(ctx);
    if (!starter) return starter.error();
    if (*starter) {
      return detail::fail(errc::absent, (*starter)->name,
                          " gives this process a rank but no list of hosts; name a source of "
                          "them, such as file:HOSTFILE or static:HOST,HOST");
    }
    return detail::fail(errc::absent, "the environment names no cluster (", found.error().message(),
                        "); name a source, such as file:PATH or gce:ZONE/GROUP");
  }

 private:
  detect_options options_;
};

}  // namespace roster
