#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <roster/limits.hpp>
#include <roster/meeting/detail/state/outbox.hpp>
#include <roster/meeting/detail/state/timing.hpp>

namespace roster::detail::protocol {

/// Without a secret, a member trusts only a leader that its own source lists. The address from
/// which a call comes says nothing behind NAT. So the member dials the listed address that the
/// leader gives as its own, and asks the process there whether the invitation's token is its.
/// A leader gives its token only to listed addresses, and a caller that has not been checked learns
/// only why it is refused.
class admission {
 public:
  struct held_invite {
    link_id link;
    invite asked;
    time_point until;
    refusal otherwise;  // The answer if the check fails. It need not have a reason yet.
    link_id check = 0;  // The call back, once it has been made.
  };

  admission(const config& own, std::uint64_t own_token, outbox& out)
      : config_{own}, own_token_{own_token}, out_{out} {}

  bool trusts(const invite& asked) const {
    return config_.has_secret || asked.token == own_token_ ||
           (asked.token != 0 && asked.token == trusted_token_);
  }

  void hold(link_id link, invite asked, refusal otherwise, time_point now) {
    if (held_.size() == most_held) refuse(held_.begin(), refusal_reason::unverified_leader);
    held_.push_back(
        {link, std::move(asked), after(now, timing::check_of_leader), std::move(otherwise)});
  }

  /// Calls back those whose address `is_listed`, and refuses those that have waited too long.
  template <class IsListed>
  void tick(time_point now, bool has_listing, IsListed is_listed) {
    for (auto each = held_.begin(); each != held_.end();) {
      if (now >= each->until) {
        const bool is_unlisted = has_listing && each->check == 0;
        each = refuse(each, is_unlisted ? refusal_reason::unlisted_leader
                                        : refusal_reason::unverified_leader);
        continue;
      }
      const contact& at = each->asked.leader_at;
      if (each->check == 0 && is_meeting_port(at.port) && is_listed(at.host)) {
        each->check = out_.dial(at);
        out_.send(each->check, verify{each->asked.token});
      }
      ++each;
    }
  }

  /// Whether `link` is a held invitation, or the call back for one.
  bool owns(link_id link) const { return find(link) != held_.end(); }

  /// Ends the check that `link` belongs to. It gives the invitation if that can now be trusted.
  std::optional<held_invite> conclude(link_id link, bool is_confirmed) {
    const auto found = find(link);
    if (!is_confirmed || link != found->check) {
      refuse(found, refusal_reason::unverified_leader);
      return std::nullopt;
    }
    held_invite passed = *found;
    trusted_token_ = passed.asked.token;
    out_.hang_up(link);
    held_.erase(found);
    return passed;
  }

  /// Whether a caller waits whose address is not in any listing so far.
  bool has_unknown_caller() const {
    const auto is_unknown = [](const held_invite& each) { return each.check == 0; };
    return std::any_of(held_.begin(), held_.end(), is_unknown);
  }

  time_point next_tick() const { return held_.empty() ? never : held_.front().until; }

 private:
  using iterator = std::vector<held_invite>::const_iterator;
  static constexpr std::size_t most_held = 16;

  bool is_meeting_port(std::uint16_t port) const {
    return port >= config_.port && std::size_t{port} < config_.port + limits::members_per_host;
  }

  iterator find(link_id link) const {
    return std::find_if(held_.begin(), held_.end(), [link](const held_invite& each) {
      return each.link == link || each.check == link;
    });
  }

  std::vector<held_invite>::iterator refuse(iterator each, refusal_reason why) {
    refusal no = each->otherwise;
    if (no.why == refusal_reason::untried) no.why = why;
    out_.send(each->link, std::move(no));
    out_.hang_up(each->link);
    if (each->check != 0) out_.hang_up(each->check);
    return held_.erase(each);
  }

  const config& config_;
  const std::uint64_t own_token_;
  outbox& out_;
  std::uint64_t trusted_token_ = 0;
  std::vector<held_invite> held_;
};

}  // namespace roster::detail::protocol
