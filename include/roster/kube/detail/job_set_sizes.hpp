#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <roster/kube/client.hpp>
#include <roster/kube/detail/pod.hpp>
#include <roster/resolution.hpp>

namespace roster::detail {

/// Learns how many pods the Jobs of a JobSet have, which only the Jobs' own specs say.
class job_set_sizes {
 public:
  /// Sets `place.size` in the pods of JobSets. Without permission to read Jobs, it stays unknown.
  result<void> fill_in(const pod_list& pods, kube::client& api, const context& ctx) {
    std::set<part> asked;
    unfound_.clear();
    hidden_ = false;
    for (kube_pod* pod : live_pods(pods)) {
      pod_place& place = pod->place;
      if (place.controller != pod_controller::job_set || place.job.name.empty()) continue;
      const part own{place.owner, place.part};
      if (!forbidden_ && asked.insert(own).second) {
        if (auto read = ask(own, place.job.name, api, ctx); !read) return read;
      }
      place.size = known_[own];
      hidden_ = hidden_ || (forbidden_ && !place.size);
    }
    return {};
  }

  /// Whether the last `fill_in` left a size unknown because that permission was missing.
  bool hidden() const { return hidden_; }

  /// The Jobs whose size the last `fill_in` could not learn because they do not exist.
  const std::vector<pending_member>& unfound() const { return unfound_; }

 private:
  using part = std::pair<std::string, std::string>;  // A JobSet, and one of its replicated jobs.

  result<void> ask(const part& which, const std::string& job_name, kube::client& api,
                   const context& ctx) {
    const auto reply = api.call({"GET", "batch/v1", "jobs", job_name}, ctx);
    if (reply) {
      known_[which] = json_count(json_child(*reply, "spec"), "completions");
      return {};
    }
    forbidden_ = reply.error().code() == errc::permission_denied;
    // A JobSet that restarts makes its Jobs anew, so the last size that was seen still holds.
    if (!forbidden_ && reply.error().code() != errc::not_found) return reply.error();
    if (!forbidden_ && !known_[which]) unfound_.push_back({job_name, "missing Job"});
    ctx.log(log_level::debug, "the JobSet's size is not known: " + reply.error().message());
    return {};
  }

  std::map<part, std::optional<std::int32_t>> known_;
  std::vector<pending_member> unfound_;
  bool forbidden_ = false;
  bool hidden_ = false;
};

}  // namespace roster::detail
