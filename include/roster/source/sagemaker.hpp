#pragma once

#include <cstdint>
#include <utility>

#include <roster/format/json.hpp>
#include <roster/source/env.hpp>

namespace roster {

/// The policy for a SageMaker training job: `SM_HOSTS` in its own order, and `SM_CURRENT_HOST`.
class sagemaker {
 public:
  /// `options` give the job's name and port.
  explicit sagemaker(read_options options = {}) : hosts_{"SM_HOSTS", std::move(options)} {}

  /// The job's hosts; `errc::absent` elsewhere than on SageMaker.
  result<resolution> resolve(const context& ctx) const {
    auto found = hosts_.resolve(ctx);
    const auto current = ctx.env("SM_CURRENT_HOST");
    if (!found || !current) return found;
    const job& tasks = *found->spec().begin();
    for (const task each : tasks) {
      if (parse_address(each.address)->host != detail::trim(*current)) continue;
      found->set_self({tasks.name(), each.index});
      return found;
    }
    return detail::fail(errc::conflict, "SM_CURRENT_HOST is ", detail::quote(*current),
                        ", which is not in SM_HOSTS");
  }

 private:
  env<format::json> hosts_;
};

}  // namespace roster
