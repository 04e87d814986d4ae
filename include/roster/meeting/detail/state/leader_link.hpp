#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <roster/meeting/detail/state/outbox.hpp>
#include <roster/meeting/detail/state/timing.hpp>

namespace roster::detail::protocol {

/// A member's connection to its leader, with the heartbeats on it and the promises made in them.
class leader_link {
 public:
  leader_link(const config& own, incarnation self, outbox& out)
      : config_{own}, self_{self}, out_{out} {}

  /// Replaces any earlier leader.
  void open(link_id link, const invite& asked, time_point now) {
    close();
    if (asked.from.leader != ballot_.leader) {
      promised_to_others_ = std::max(promised_to_others_, std::exchange(promised_, long_ago));
    }
    link_ = link;
    ballot_ = asked.from;
    leader_at_ = asked.leader_at;
    called_at_ = asked.host;
    token_ = asked.token;
    has_moved_ = false;
    heard(now);
    speaks_at_ = after(now, timing::unasked_heartbeat_interval(config_));
  }

  void close() {
    if (link_ != 0) out_.hang_up(std::exchange(link_, 0));
  }

  /// It is dropped if there is no leader.
  void send(message said) {
    if (link_ != 0) out_.send(link_, std::move(said));
  }

  /// A process that has been suspended must not conclude that it has gone itself.
  void heard(time_point now) {
    silent_at_ = ballot_.leader == self_ ? never : after(now, config_.heartbeat_timeout);
  }

  /// Answers, and gives the deadline that the heartbeat grants, if any.
  std::optional<time_point> answer(const heartbeat& beat, time_point now) {
    ballot_ = beat.from;
    if (beat.promise_at != 0) promised_ = after(now, timing::promise_span(config_));
    speak(beat.promise_at, now);
    if (beat.echo == 0) return std::nullopt;
    if (beat.valid_for == duration::max()) return never;
    return after(time_of(beat.echo, now), scaled(beat.valid_for, 1 / timing::drift));
  }

  void moved(std::uint16_t port_offset, time_point now) {
    moved_to_ = static_cast<std::uint8_t>(port_offset);
    has_moved_ = true;
    speak(0, now);
  }

  /// Whether its leader may call it at another port than that of the link, for a vacancy.
  bool has_moved() const { return has_moved_; }

  void tick(time_point now) {
    if (link_ != 0 && now >= speaks_at_) speak(0, now);
  }

  time_point next_tick() const { return link_ != 0 ? std::min(silent_at_, speaks_at_) : never; }

  bool is_open() const { return link_ != 0; }
  bool is(link_id link) const { return link == link_; }
  bool is_silent(time_point now) const { return link_ != 0 && now >= silent_at_; }

  /// Whether the invitation is from the leader that this member follows.
  bool leads_to(const invite& asked) const {
    return link_ != 0 && asked.from.leader == ballot_.leader && asked.token == token_;
  }

  /// These are of the last leader, even if the link has closed.
  const ballot& leaders_ballot() const { return ballot_; }
  const contact& leader_at() const { return leader_at_; }
  const std::string& called_at() const { return called_at_; }

  /// For how long earlier leaders may still rely on this member.
  duration promised_to_others(time_point now) const {
    return promised_to_others_ > now ? time_left(now, promised_to_others_) : duration{};
  }

 private:
  void speak(stamp promise_at, time_point now) {
    send(heartbeat_ok{stamp_of(now), promise_at, moved_to_});
    speaks_at_ = after(now, timing::unasked_heartbeat_interval(config_));
  }

  const config& config_;
  const incarnation self_;
  outbox& out_;
  link_id link_ = 0;
  ballot ballot_;
  contact leader_at_;
  std::string called_at_;
  std::uint64_t token_ = 0;
  std::optional<std::uint8_t> moved_to_;
  bool has_moved_ = false;  // Since the link was opened.
  time_point silent_at_ = never;
  time_point speaks_at_ = never;
  time_point promised_ = long_ago;
  time_point promised_to_others_ = long_ago;
};

}  // namespace roster::detail::protocol
