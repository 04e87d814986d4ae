#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <roster/google/detail/compute/group_locator.hpp>
#include <roster/google/detail/compute/groups.hpp>
#include <roster/headcount.hpp>

namespace roster::detail {

/// Counts a group's members for a wait: through its manager if it has one, else by its listing.
class group_counter {
 public:
  result<headcount> count(api_client& api, const located_group& group, const std::string& job_name,
                          const context& ctx) {
    auto managed = ask_manager(api, group, ctx);
    if (!managed) return managed.error();
    counted_ = std::move(*managed);
    counted_at_ = clock::now();
    if (counted_) return tally(counted_->states, {job_name, 0, counted_->planned});

    std::map<resource_ref, std::string> states;
    const auto take = [&states](const std::vector<group_member>& page, bool) -> result<void> {
      for (const group_member& each : page) states[each.vm] = each.status;
      return {};
    };
    http_batch calls = api.new_batch(ctx);
    list_group(api, calls, group.ref, {}, take);
    if (auto ran = calls.run(); !ran) return ran.error();
    group_exists_ = true;
    return tally(states, {job_name});
  }

  /// What the manager says, if there is one. A wait ends with a count and then a resolve, which
  /// need not ask again.
  result<std::optional<managed_view>> recent_view(api_client& api, const located_group& group,
                                                  const context& ctx) {
    auto view = std::exchange(counted_, std::nullopt);
    if (view && clock::now() - counted_at_ < std::chrono::seconds{1}) return view;
    return ask_manager(api, group, ctx);
  }

 private:
  // Nothing for an unmanaged group, or one whose manager may not be asked.
  result<std::optional<managed_view>> ask_manager(api_client& api, const located_group& group,
                                                  const context& ctx) {
    if (unmanaged_ && group_exists_) return std::nullopt;
    auto view = list_managed(api, group.ref, ctx);
    if (!view) {
      const errc code = view.error().code();
      if (code != errc::not_found && code != errc::permission_denied) return view.error();
      if (code == errc::permission_denied || group.through) size_hidden_ = view.error().message();
      ctx.log(log_level::debug, cat(view.error().message(), "; using the group's own listing"));
      unmanaged_ = true;
      return std::nullopt;
    }
    // The listing may lag behind a resize, or hold stopped VMs on standby, so once a group has
    // stopped changing, it is compared with its target size. Until then the one call is enough.
    if (view->coming == 0) {
      const auto target = read_target_size(api, group.ref, ctx);
      if (!target && target.error().code() != errc::not_found) return target.error();
      view->planned = target.value_or(view->planned);
    }
    return std::move(*view);
  }

  headcount tally(const std::map<resource_ref, std::string>& states, job_count job_total) const {
    headcount count{{std::move(job_total)}, {}, 0, true, size_hidden_};
    hash digest;
    for (const auto& [vm, state] : states) {
      if (state == vm_running) {
        ++count.jobs.front().ready;
        digest.add_text(vm.name);
      } else {
        count.pending.push_back({vm.name, state});
        if (state == "PENDING" || state == "PROVISIONING" || state == "STAGING") {
          ++count.jobs.front().starting;
        }
      }
    }
    count.digest = digest.value();
    return count;
  }

  std::optional<managed_view> counted_;
  clock::time_point counted_at_;
  // A group that does not exist has no manager either, so a group counts as unmanaged only if it
  // can be listed and has no manager.
  bool unmanaged_ = false;
  bool group_exists_ = false;
  std::string size_hidden_;
};

}  // namespace roster::detail
