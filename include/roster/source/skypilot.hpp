#pragma once

#include <utility>

#include <roster/format/detail/hosts/word_list.hpp>
#include <roster/scheduler/detail/batch_list.hpp>

namespace roster {

/// The policy for the current task of SkyPilot: a task for each node in `SKYPILOT_NODE_IPS`.
class skypilot {
 public:
  /// `options` give the job's name and its first port on each host.
  explicit skypilot(read_options options = {}) : options_{std::move(options)} {}

  /// The nodes, and which of them this is; `errc::absent` outside SkyPilot.
  result<resolution> resolve(const context& ctx) const {
    const auto list = ctx.env("SKYPILOT_NODE_IPS");
    if (!list) return error{errc::absent, "SKYPILOT_NODE_IPS is not set"};
    auto found =
        detail::read_batch_list(detail::read_host_words, *list, "SKYPILOT_NODE_IPS", options_);
    if (!found) return found;
    const auto whole =
        detail::check_batch_count("SKYPILOT_NUM_NODES", found->spec().num_tasks(), "nodes", ctx);
    if (!whole) return whole.error();
    found->set_origin(detail::batch_origin("SkyPilot", "SKYPILOT_TASK_ID", ctx));

    // MPI copies the first node's rank to every node.
    if (const auto outer = detail::find_outer_launcher(ctx); outer && *outer && (*outer)->size)
      return found;
    const auto rank = detail::number_variable(ctx, "SKYPILOT_NODE_RANK");
    if (!rank) return rank.error();
    if (!*rank) return found;
    const task_id self{found->spec().begin()->name(), **rank};
    if (auto listed = detail::check_membership(found->spec(), self); !listed) {
      return detail::recoded(listed.error(), errc::conflict).within("SKYPILOT_NODE_RANK");
    }
    found->set_self(self);
    return found;
  }

 private:
  read_options options_;
};

}  // namespace roster
