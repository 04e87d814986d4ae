#pragma once

#include <iterator>
#include <map>
#include <optional>
#include <utility>

#include <roster/limits.hpp>
#include <roster/meeting/detail/state/outbox.hpp>
#include <roster/meeting/detail/state/timing.hpp>

namespace roster::detail::protocol {

/// The wills that other members have left with this one. It answers each connection only once,
/// since a process that dies with unread bytes resets its connection instead of closing it.
class will_holder {
 public:
  explicit will_holder(outbox& out) : out_{out} {}

  /// Replaces any earlier will of that link. Returns false if there is no room.
  bool hold(link_id link, farewell said, time_point now) {
    if (held_.size() == limits::meeting_members) return false;
    if (held_.count(link) == 0) out_.send(link, will_ok{});
    held_[link] = {std::move(said), after(now, timing::will_lifetime)};
    if (due_ == never) due_ = after(now, timing::will_lifetime);
    return true;
  }

  /// Forgets a link's will, and gives it if there was one.
  std::optional<farewell> release(link_id link) {
    const auto found = held_.find(link);
    if (found == held_.end()) return std::nullopt;
    farewell said = std::move(found->second.said);
    held_.erase(found);
    return said;
  }

  /// The connection of a host that has vanished would otherwise stay open for ever.
  void tick(time_point now) {
    if (now < due_) return;
    for (auto each = held_.begin(); each != held_.end();) {
      const bool has_lapsed = now >= each->second.until;
      if (has_lapsed) out_.hang_up(each->first);
      each = has_lapsed ? held_.erase(each) : std::next(each);
    }
    due_ = held_.empty() ? never : after(now, timing::will_lifetime);
  }

  time_point next_tick() const { return due_; }

 private:
  struct held_will {
    farewell said;
    time_point until;
  };

  outbox& out_;
  std::map<link_id, held_will> held_;
  time_point due_ = never;
};

}  // namespace roster::detail::protocol
