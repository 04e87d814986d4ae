#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include <roster/error.hpp>
#include <roster/meeting/detail/state/peer_table.hpp>

namespace roster::detail::protocol {

/// What a leader learns while it probes the listed addresses for its own process.
class own_entry_search {
 public:
  own_entry_search(const config& own, std::uint16_t port_offset)
      : may_have_twin_{own.by_host && port_offset != 0} {}

  void note(const refusal& no) {
    claims_other_task_ = claims_other_task_ || (no.is_you && no.why == refusal_reason::elsewhere);
  }

  /// Whether the hosts that are likely to be its own have yet to answer.
  static bool awaits_likely_hosts(const peer_table& table) {
    return table.any([](const peer& each) {
      return each.at->likely_own && each.is_refusing(refusal_reason::untried);
    });
  }

  /// Whether this process may be hidden behind a member of the running job.
  bool suspects_twin(const peer_table& table) const {
    const auto is_untried = [](const peer& p) { return p.is_refusing(refusal_reason::untried); };
    return may_have_twin_ && !table.any(is_untried);
  }

  /// A host has one member. A second would wait for the job to end, and then run it again.
  std::optional<error> find_twin(const peer& own) const {
    const auto runs = [](const peer& each) { return each.is_refusing(refusal_reason::running); };
    const auto& beside = own.at->peers;
    if (!may_have_twin_ || std::none_of(beside.begin(), beside.end(), runs)) return std::nullopt;
    return fail(errc::conflict, "another process of this job is already running on ", own.at->name)
        .with_hint("if this is a different job, give it its own ",
                   option_name{"meet_options::run_id"});
  }

  void describe(const peer_table& table, const listing_view& listed, status& told) const {
    const bool is_displaced = table.any([](const peer& each) {
      return each.at->likely_own && (each.is_refusing(refusal_reason::probed) ||
                                     each.is_refusing(refusal_reason::running) ||
                                     each.is_refusing(refusal_reason::concluded));
    });
    told.self = claims_other_task_ ? unlisted_as::other_task
                : is_displaced     ? unlisted_as::displaced
                                   : unlisted_as::unknown;
    told.origin = listed.facts.origin;
    told.exclusion = listed.exclusion;
  }

 private:
  bool may_have_twin_;
  bool claims_other_task_ = false;
};

}  // namespace roster::detail::protocol
