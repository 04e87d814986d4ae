#pragma once

#include <string>
#include <utility>

#include <roster/meeting/detail/state/next_wakeup.hpp>
#include <roster/meeting/detail/state/peer_table.hpp>

namespace roster::detail::protocol {

/// Tells a leader's followers how the meeting stands, when that has changed and not too often.
class status_sender {
 public:
  status_sender(peer_table& table, next_wakeup& wake, outbox& out, time_point now)
      : table_{table}, wake_{wake}, out_{out}, next_{after(now, timing::status_pause(0))} {}

  void mark_stale() { is_stale_ = true; }

  /// A restart that is quick then needs none.
  void hold_back(time_point now) {
    next_ = after(now, timing::status_pause(table_.hosts().size()));
  }

  /// Sends what `describe()` gives, if that is due. Members of a `round` that runs get it only if
  /// it has news for them: an open collective, or that the listing has changed.
  template <class Describe>
  void send(const proposal* round, time_point now, Describe describe) {
    if (!is_stale_) return;
    if (now < next_) return wake_.by(next_);
    is_stale_ = false;
    hold_back(now);
    status told = describe();
    const std::string bytes = field_writer::encode(told) + static_cast<char>(told.self);
    const bool is_news = bytes != std::exchange(last_, bytes);
    // Once it is listed, the leader's own process gets the news as any follower does.
    if (is_news && told.self != unlisted_as::listed) out_.tell(told);
    const bool is_for_spares =
        told.running_round != 0 && !told.collective && told.fingerprint == round->facts.fingerprint;
    table_.send_to(
        [&](const peer& each) {
          return (is_news || !each.has_status) && (!is_for_spares || each.assigned.empty());
        },
        std::move(told));
    table_.for_each([](peer& each) { each.has_status = each.is_attached(); });
  }

 private:
  peer_table& table_;
  next_wakeup& wake_;
  outbox& out_;
  time_point next_;
  std::string last_;
  bool is_stale_ = true;
};

}  // namespace roster::detail::protocol
