#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include <roster/meeting/detail/outbox.hpp>
#include <roster/meeting/detail/rules.hpp>

namespace roster::detail::protocol {

/// A leader's hold on the lease. It counts for one heartbeat timeout from when the leader asked,
/// while the engine keeps others out for `rules::longest_run_on`.
class lease_hold {
 public:
  lease_hold(const rules& own, outbox& out) : rules_{own}, out_{out} {}

  /// The number that the engine has given the next round, which only one call gets. Until there is
  /// one, this asks for it.
  std::optional<std::uint64_t> take_round(lease_request wanted, time_point now) {
    if (granted_ != 0 && now < valid_until_) return std::exchange(granted_, 0);
    granted_ = 0;
    ask(wanted, now);
    return std::nullopt;
  }

  /// Whether a round may go on. It renews the lease when that is due.
  bool keep(time_point now) {
    if (now >= valid_until_) return false;
    ask({lease_request::kind::renew}, now);
    return true;
  }

  void release() { out_.tell(lease_request{lease_request::kind::release}); }

  void answered(std::uint64_t ticket, const result<std::uint64_t>& round, time_point now) {
    if (ticket != asked_.ticket) return;
    asked_.ticket = 0;
    trouble_ = round ? "" : round.error().message();
    next_ask_ = after(now, std::min<duration>(rules_.beat_interval(), seconds{1}));
    if (!round) {
      if (round.error().code() == errc::conflict) valid_until_ = {};
      return;
    }
    valid_until_ = after(asked_at_, rules_.heartbeat_timeout);
    next_ask_ = after(asked_at_, rules_.beat_interval());
    if (asked_.what == lease_request::kind::acquire) granted_ = *round;
  }

  /// Lets the next round be asked for without a pause.
  void round_has_ended() { next_ask_ = {}; }

  /// When there may be something to do; it is in the future.
  time_point next_due(time_point now) const {
    return std::min(next_ask_ > now ? next_ask_ : never, valid_until_ > now ? valid_until_ : never);
  }

  /// The engine's last refusal, or that it has yet to answer; empty after a success.
  const std::string& trouble() const { return trouble_; }

 private:
  void ask(lease_request wanted, time_point now) {
    if (asked_.ticket != 0 || now < next_ask_) return;
    asked_ = wanted;
    asked_.ticket = out_.new_ticket();
    asked_at_ = now;
    if (trouble_.empty()) trouble_ = "the engine of the lease has not answered";
    out_.tell(asked_);
  }

  const rules& rules_;
  outbox& out_;
  lease_request asked_;  // It has no ticket once it is answered.
  time_point asked_at_{};
  time_point next_ask_{};
  time_point valid_until_{};
  std::uint64_t granted_ = 0;
  std::string trouble_;
};

}  // namespace roster::detail::protocol
