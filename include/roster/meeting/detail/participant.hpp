#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>

#include <roster/meeting/detail/attendee.hpp>
#include <roster/meeting/detail/chair.hpp>
#include <roster/meeting/detail/shrinkage.hpp>
#include <roster/ops/detail/poll_interval.hpp>

namespace roster::detail::protocol {

/// One process's whole part in the protocol: it attends, leads if nobody calls it in time, and
/// decides when to read the source. Whoever drives it calls `tick` after each batch of events and
/// at `next_tick`, and then empties `out`.
class participant {
 public:
  /// `door` is how far above the meeting's port this member listens.
  participant(rules own, incarnation self, std::uint16_t door)
      : rules_{std::move(own)},
        self_{self},
        door_{door},
        chance_{static_cast<std::uint32_t>(self >> 16U)} {}

  participant(const participant&) = delete;
  participant& operator=(const participant&) = delete;

  outbox out;

  // The network.

  void connected(link_id link) {
    if (chair_) chair_->connected(link);
  }

  void receive(link_id link, message said, time_point now) {
    if (!is_outgoing(link)) return attendee_.receive(link, std::move(said), now);
    if (chair_) chair_->receive(link, std::move(said), now);
  }

  /// Part of a long frame has come. Jobs in rounds have no long frames, so there only a whole frame
  /// counts as a sign of life.
  void heard(link_id link, time_point now) {
    if (rules_.in_rounds) return;
    attendee_.heard(link, now);
    if (chair_) chair_->heard(link, now);
  }

  void closed(link_id link, absence why, time_point now) {
    attendee_.closed(link);
    if (chair_) chair_->closed(link, why, now);
  }

  // The source and the lease.

  void listed(std::shared_ptr<const agenda> fresh, time_point now) {
    end_listing(now);
    listing_failures_ = 0;
    source_trouble_.clear();
    agenda_ = std::move(fresh);
    attendee_.set_agenda(agenda_);
    shrinkage_.listed(agenda_->facts, rules_, now);
    if (chair_) chair_->set_agenda(agenda_, now);
    if (chair_) chair_->doubt_agenda_until(shrinkage_.doubted_until());
  }

  void listing_failed(std::string trouble, time_point now) {
    end_listing(now);
    ++listing_failures_;
    source_trouble_ = std::move(trouble);
    if (chair_) return chair_->set_source_trouble(source_trouble_, now);
    if (attendee_.seeks_leader()) out.tell(standing{0, 0, source_trouble_});
  }

  void listing_cancelled() { listing_ = listing::none; }

  void lease_answered(std::uint64_t ticket, const result<std::uint64_t>& round, time_point now) {
    if (chair_) chair_->lease_answered(ticket, round, now);
  }

  // The program.

  void ready(std::uint16_t free_port) { attendee_.ready(free_port); }

  void workers_ended(std::uint64_t round, std::optional<worker_failure> failure) {
    attendee_.workers_ended(round, std::move(failure));
  }

  void give(contribute part) { attendee_.give(std::move(part)); }

  /// Ends the wait with `gave_up`. A member that has accepted a list first hears the outcome, since
  /// the others may be starting.
  void give_up() { giving_up_ = true; }

  /// Takes part in no further round, and tells the others so.
  void leave(time_point now) {
    if (chair_) chair_->take_leave(now);
    chair_.reset();
    attendee_.leave();
  }

  // Time.

  void tick(time_point now) {
    attendee_.tick(now);
    follow_or_lead(now);
    if (chair_) chair_->tick(now);
    if (chair_ && chair_->has_resigned()) chair_.reset();
    if (chair_ == nullptr && attendee_.seeks_leader() && lead_at_ == never) {
      lead_at_ = after(now, wait_to_lead());
    }
    if (listing_due(now) <= now) {
      listing_ = listing::wanted;
      out.tell(list_source{});
    }
    if (giving_up_ && !attendee_.is_pledged()) {
      giving_up_ = false;
      if (!attendee_.is_waiting()) return;
      out.tell(gave_up{summary(now)});
      leave(now);
    }
  }

  time_point next_tick(time_point now) const {
    const time_point leading = chair_ ? chair_->next_tick() : agenda_ ? lead_at_ : never;
    const time_point own = std::min({attendee_.next_tick(), leading, listing_due(now)});
    return lead_at_ > now ? std::min(own, lead_at_) : own;
  }

  /// Whether it may take a lower door: no leader will call it again at its present one.
  bool may_move() const {
    if (rules_.in_rounds && attendee_.last_accepted()) return false;
    return attendee_.is_running() || (attendee_.is_waiting() && attendee_.leader() == 0);
  }

  const rules& own_rules() const { return rules_; }
  incarnation self() const { return self_; }
  bool leads() const { return chair_ && chair_->is_confirmed(); }

 private:
  enum class listing { none, wanted, unwanted };

  double uniform() { return static_cast<double>(chance_()) / std::minstd_rand::max(); }

  duration wait_to_lead() {
    if (rules_.preferred_leader && !has_led_) return {};
    const duration least = has_led_ ? milliseconds{50} : duration{};
    const double position = likely_position();
    // Each wave of timers is e times the last, and a listing with its calls takes about one wave.
    // So few members list a metered source before the first of them has called the rest.
    const duration wave = agenda_ ? milliseconds{200} : milliseconds{550};
    // If the first leader is slow, hundreds must not start calling everyone at once. A quorum
    // always has a member that is near the front.
    const duration turn = agenda_ ? milliseconds{50} : duration{};
    const duration wait = scaled(wave, std::log1p(position)) + scaled(turn, position);
    return std::max(least, std::min(wait, rules_.longest_wait_to_lead));
  }

  // This member's position in the listing. A member that does not know it picks one at random.
  double likely_position() {
    if (!agenda_ || agenda_->likely.empty()) return uniform() * static_cast<double>(likely_size());
    const auto& likely = agenda_->likely;
    return static_cast<double>(likely[std::min<std::size_t>(door_, likely.size() - 1)]);
  }

  std::size_t likely_size() const {
    std::size_t size = 0;
    if (agenda_) {
      for (const bound& each : agenda_->facts.bounds) size += each.max;
      return size;
    }
    for (const quorum& each : rules_.quorums) size += each.max;
    return size != 0 ? size : 10'000;
  }

  void follow_or_lead(time_point now) {
    const incarnation leader = attendee_.leader();
    if (leader != 0 && leader != self_) return follow();
    if (attendee_.has_met_rival() && chair_) {
      chair_->call_again(now);
      has_met_rival_ = true;
    }
    if (!attendee_.seeks_leader()) lead_at_ = never;
    if (chair_ || now < lead_at_ || !agenda_) return;
    lead_at_ = never;
    has_led_ = true;
    chair_ = std::make_unique<chair>(rules_, self_, agenda_, attendee_.last_accepted(), out, now);
    chair_->set_source_trouble(source_trouble_, now);
    chair_->doubt_agenda_until(shrinkage_.doubted_until());
  }

  void follow() {
    chair_.reset();
    lead_at_ = never;
    if (!rules_.metered) return;
    if (listing_ == listing::wanted) {
      listing_ = listing::unwanted;
      out.tell(cancel_listing{});
    }
    const auto& last = attendee_.last_accepted();
    if (!rules_.in_rounds || !last) {
      agenda_.reset();
    } else if (std::exchange(remembered_, last) != last) {
      agenda_ = std::make_shared<const agenda>(agenda_of(*last, self_));
    }
  }

  void end_listing(time_point now) {
    listing_ = listing::none;
    has_listed_ = true;
    has_met_rival_ = false;
    listed_at_ = now;
    jitter_ = uniform();
  }

  bool wants_listing(time_point now) const {
    if (!agenda_) return !rules_.metered || now >= lead_at_;
    if (chair_ && (chair_->wants_listing() || has_met_rival_)) return true;
    return attendee_.doubts_listing();
  }

  duration listing_pause() const {
    if (listing_failures_ > 0 && !rules_.interval) {
      const duration longest = rules_.metered ? seconds{30} : seconds{1};
      return scaled(grown(milliseconds{500}, 2, listing_failures_ - 1, longest), 0.5 + jitter_);
    }
    if (attendee_.doubts_listing()) return milliseconds{200};
    if (rules_.interval) return *rules_.interval;
    if (!rules_.metered || !agenda_) return milliseconds{500};
    // Any number of members may be unlisted at once, and they do not know of each other.
    if (!leads()) return scaled(shared_poll_interval(likely_size()), 0.25 + 1.5 * jitter_);
    if (chair_->is_shut_out()) return seconds{15};
    if (chair_->is_running()) return seconds{5};
    const bool lists_all = agenda_->facts.members >= likely_size();
    const auto size = static_cast<int>(std::max<std::size_t>(agenda_->facts.members, 1000));
    return milliseconds{lists_all ? 2 : 1} * size;
  }

  time_point listing_due(time_point now) const {
    if (listing_ != listing::none || !wants_listing(now)) return never;
    return has_listed_ ? after(listed_at_, listing_pause()) : now;
  }

  std::string summary(time_point now) const {
    recollection known = attendee_.memory();
    if (chair_) known.hear(chair_->describe_standing(now), now);
    if (std::string heard = known.summary(now); !heard.empty()) return heard;
    if (!source_trouble_.empty()) return source_trouble_;
    return attendee_.leader() != 0
               ? "the leader has only just called"
               : "no leader has called this member, and the source has not answered";
  }

  const rules rules_;
  const incarnation self_;
  const std::uint16_t door_;
  std::minstd_rand chance_;
  attendee attendee_{rules_, self_, out};
  std::unique_ptr<chair> chair_;
  time_point lead_at_ = never;
  bool has_led_ = false;
  bool giving_up_ = false;

  std::shared_ptr<const agenda> agenda_;
  std::shared_ptr<const proposal> remembered_;  // What `agenda_` was last made from.
  shrinkage shrinkage_;
  listing listing_ = listing::none;
  bool has_listed_ = false;
  bool has_met_rival_ = false;
  time_point listed_at_{};
  double jitter_ = 0;
  std::uint32_t listing_failures_ = 0;
  std::string source_trouble_;
};

}  // namespace roster::detail::protocol
