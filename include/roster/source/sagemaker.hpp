#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <roster/format/json.hpp>
#include <roster/listing.hpp>
#include <roster/source/detail/sagemaker_groups.hpp>
#include <roster/source/env.hpp>

namespace roster {

/// The policy for a SageMaker training job: `SM_HOSTS` in its own order, and `SM_CURRENT_HOST`. In
/// a job with several instance groups, only the hosts of those that train together are members.
class sagemaker {
 public:
  /// `options` give the job's name and port.
  explicit sagemaker(read_options options = {}) : options_{std::move(options)} {}

  /// The job's hosts; `errc::absent` outside SageMaker.
  result<resolution> resolve(const context& ctx) const {
    auto found = env<format::json>{"SM_HOSTS", options_}.resolve(ctx);
    if (!found) return found;
    const std::string current{detail::trim(ctx.env("SM_CURRENT_HOST").value_or(""))};
    if (!current.empty() && !mark_self(*found, current)) {
      return detail::fail(errc::conflict, "SM_CURRENT_HOST is ", detail::quote(current),
                          ", which is not in SM_HOSTS");
    }
    const auto training = detail::distribution_hosts(ctx);
    if (!training) return training.error();
    if (training->empty()) return found;

    const job tasks[] = {{found->spec().begin()->name(), *training}};
    found = listing::of("the variable SM_DISTRIBUTION_INSTANCE_GROUPS", tasks, options_.ports);
    if (found && !current.empty() && !mark_self(*found, current)) {
      found->set_exclusion(
          detail::cat("this host, ", current, ", is in none of SM_DISTRIBUTION_INSTANCE_GROUPS"));
    }
    return found;
  }

 private:
  static bool mark_self(resolution& found, std::string_view host) {
    const job& tasks = *found.spec().begin();
    for (const task each : tasks) {
      if (parse_address(each.address)->host != host) continue;
      found.set_self({tasks.name(), each.index});
      return true;
    }
    return false;
  }

  read_options options_;
};

}  // namespace roster
