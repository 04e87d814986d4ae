#pragma once

#include <algorithm>
#include <cstdint>
#include <set>

#include "timeline.hpp"

namespace simulation {

/// What `any_lease` promises of etcd and Kubernetes.
class lease_engine {
 public:
  explicit lease_engine(duration lifetime) : lifetime_{lifetime} {}

  protocol::lease_answer answer(protocol::incarnation asker, const protocol::lease_request& asked,
                                duration now) {
    using kind = protocol::lease_request::kind;
    const bool is_held = now < expires_;
    if (asked.what == kind::acquire) {
      if (is_held && holder_ != asker && asked.ended != protocol::round_id{round_, holder_}) {
        return {roster::error{roster::errc::not_ready, "another has the lease"}};
      }
      holder_ = asker;
      round_ = std::max(asked.round, round_ + 1);
      const bool has_succeeded = succeeded_.count(asked.job) != 0;
      expires_ = has_succeeded ? now : now + lifetime_;
      return {round_, has_succeeded ? "noon" : ""};
    }
    const bool is_own = is_held && holder_ == asker;
    if (asked.what == kind::record_success) succeeded_.insert(asked.job);
    if (asked.what == kind::renew && !is_own) {
      return {roster::error{roster::errc::conflict, "the lease is lost"}};
    }
    if (is_own) expires_ = asked.what == kind::renew ? now + lifetime_ : now;
    return {round_};
  }

 private:
  duration lifetime_;
  protocol::incarnation holder_ = 0;
  std::uint64_t round_ = 0;
  duration expires_{};
  std::set<std::uint64_t> succeeded_;
};

}  // namespace simulation
