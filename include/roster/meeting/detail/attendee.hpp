#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include <roster/meeting/detail/consent.hpp>
#include <roster/meeting/detail/exchange.hpp>
#include <roster/meeting/detail/outbox.hpp>
#include <roster/meeting/detail/recollection.hpp>

namespace roster::detail::protocol {

/// The member's side of the protocol. It follows one leader at a time, and changes to a better one
/// only while it has neither accepted a list nor started.
class attendee {
 public:
  attendee(const rules& own, incarnation self, outbox& out) : rules_{own}, self_{self}, out_{out} {}

  /// The member's own listing, against which a leader's is checked unless the source is metered.
  void set_agenda(std::shared_ptr<const agenda> listed) {
    agenda_ = std::move(listed);
    doubts_listing_ = false;
  }

  void receive(link_id link, message said, time_point now) {
    if (link != link_) {
      const call* asked = std::get_if<call>(&said);
      return asked != nullptr ? answer(link, *asked, now) : out_.hang_up(link);
    }
    heard(link, now);
    std::visit([&](auto& body) { this->take(body, now); }, said);
  }

  void heard(link_id link, time_point now) {
    if (link == link_) silent_at_ = rules_.silent_at(now, ballot_.leader == self_);
  }

  void closed(link_id link) {
    if (link == link_) lose_leader("has gone");
  }

  void tick(time_point now) {
    const bool is_in_round = state_ == state::pledged || state_ == state::running;
    if (std::exchange(was_in_round_, is_in_round))
      run_on_until_ = after(now, rules_.longest_run_on());
    if (link_ != 0 && now >= silent_at_) lose_leader("has fallen silent");
    if (link_ == 0) memory_.outdate(now);
    if (link_ != 0 && now >= next_beat_) {
      out_.send(link_, beat{});
      next_beat_ = after(now, rules_.beat_interval());
    }
    if (now >= joins_at_) {
      joins_at_ = never;
      send_join();
    }
    if (now >= stays_until_) adjourn();
  }

  time_point next_tick() const {
    return std::min(
        {stays_until_, joins_at_, link_ != 0 ? std::min(silent_at_, next_beat_) : never});
  }

  /// Nothing of any round runs here, and `free_port` is held for the next.
  void ready(std::uint16_t free_port) {
    free_port_ = free_port;
    if (state_ != state::stopping) return;
    state_ = state::waiting;
    send_join();
  }

  /// This host's workers have all finished, or one has failed.
  void workers_ended(std::uint64_t round, std::optional<worker_failure> failure) {
    if (state_ != state::running || round != last_->round) return;
    if (failure) state_ = state::stopping;
    out_.send(link_, report{round, std::move(failure)});
  }

  void give(contribute part) {
    if (state_ == state::running && link_ != 0) out_.send(link_, std::move(part));
  }

  /// This member takes part in no further round.
  void leave() {
    if (std::exchange(leaving_, true)) return;
    if (state_ == state::concluded) return adjourn();
    if (state_ != state::running && state_ != state::stopping) return lose_leader("");
    if (link_ != 0) out_.send(link_, report{last_->round, {}, true});
    if (rules_.in_rounds) state_ = state::stopping;
  }

  /// The leader that it follows; 0 if none.
  incarnation leader() const { return link_ != 0 ? ballot_.leader : 0; }

  /// Whether it needs a leader, and so may become one.
  bool seeks_leader() const {
    return link_ == 0 && !leaving_ && (state_ == state::waiting || state_ == state::stopping);
  }

  bool is_waiting() const { return state_ == state::waiting; }
  bool is_running() const { return state_ == state::running; }
  bool is_pledged() const { return state_ == state::pledged; }

  /// Whether a leader has shown a listing that differs from this member's.
  bool doubts_listing() const { return doubts_listing_; }

  /// Whether a leader has been turned away since this was last asked.
  bool has_met_rival() { return std::exchange(has_met_rival_, false); }

  /// The last list that it has accepted, if any.
  const std::shared_ptr<const proposal>& last_accepted() const { return last_; }

  /// What leaders have said since its last round began.
  const recollection& memory() const { return memory_; }

 private:
  enum class state { waiting, pledged, running, stopping, concluded };

  bool checks_listing() const { return !rules_.metered; }

  self_claim claim() const {
    self_claim known = rules_.claim;
    if (!known.task && checks_listing() && !rules_.in_rounds && agenda_) known.task = agenda_->self;
    return known;
  }

  // Every address of 127.0.0.0/8 leads to a member that listens on all, but it has only one.
  bool sat_at_another_loopback(const call& asked) const {
    return has_run_ && is_loopback(asked.host) &&
           dialled_host(asked.host) != dialled_host(own_seat_.address);
  }

  bool offers_own_port(const call& asked) const {
    const auto is_own = [this](const offer& o) { return o.port == port_of(own_seat_.address); };
    return std::any_of(asked.offers.begin(), asked.offers.end(), is_own);
  }

  std::optional<absence> objection_to_job(const call& asked) const {
    if (asked.job != rules_.job_digest()) return absence::another_job;
    if (sat_at_another_loopback(asked)) return absence::elsewhere;
    if (state_ == state::running && !offers_own_port(asked)) return absence::another_job;
    if (state_ == state::concluded) return absence::concluded;
    if (asked.from.leader == leader() && asked.host != called_at_) return absence::taken;
    return std::nullopt;
  }

  // Only a leader that knows the latest round can keep that round's ranks. But newcomers may have
  // started a job while this member was cut off, and then it has to join them.
  bool is_behind(const ballot& from) const {
    return rules_.in_rounds && last_ && !from.running && from.round < last_->round;
  }

  bool knows_last_round(const call& asked) const {
    const auto& known = asked.known_rounds;
    return !rules_.in_rounds || !last_ || std::count(known.begin(), known.end(), last_->id()) != 0;
  }

  std::optional<absence> objection_to_leader(const call& asked) const {
    if (state_ == state::running) return absence::running;
    if (asked.settings != rules_.settings_digest()) return absence::other_settings;
    if (leaving_ && state_ != state::stopping) return absence::leaving;
    if (checks_listing() && (!agenda_ || asked.fingerprint != agenda_->facts.fingerprint)) {
      return absence::another_list;
    }
    if (find_own_offer(asked, claim()).is_elsewhere) return absence::elsewhere;
    if (asked.probe && asked.from.leader != self_) return absence::probed;
    if (state_ == state::pledged || (link_ != 0 && asked.from < ballot_)) {
      return absence::led_by_another;
    }
    if (is_behind(asked.from)) return absence::in_later_round;
    return std::nullopt;
  }

  void answer(link_id link, const call& asked, time_point now) {
    std::optional<absence> objection = objection_to_job(asked);
    if (!objection) {
      // A leader calls again only once it has given its first connection up.
      if (asked.from.leader == leader()) lose_leader("has lost this host");
      objection = objection_to_leader(asked);
      has_met_rival_ = has_met_rival_ || (objection && !asked.probe && asked.from.leader != self_);
    }
    if (objection) return refuse(link, *objection);

    if (link_ != 0) out_.hang_up(link_);
    link_ = link;
    ballot_ = asked.from;
    called_at_ = asked.host;
    heard(link, now);
    next_beat_ = after(now, rules_.beat_interval());
    out_.send(link_, present{self_, find_own_offer(asked, claim()).wanted});
    // Others may still run in a round of which the leader does not know.
    joins_at_ = knows_last_round(asked) || now >= run_on_until_ ? never : run_on_until_;
    send_join();
  }

  void refuse(link_id link, absence why) {
    doubts_listing_ = doubts_listing_ || why == absence::another_list;
    out_.send(link, refusal{why, self_, state_ != state::waiting, verdict_});
    out_.hang_up(link);
    if (link == link_) link_ = 0;
  }

  void send_join() {
    const std::uint64_t round = last_ ? last_->round : 0;
    if (link_ == 0 || state_ != state::waiting || joins_at_ != never) return;
    out_.send(link_, join{round, has_run_, leaving_, rules_.rounds.processes, free_port_});
  }

  std::optional<absence> objection_to_list(const proposal& list) const {
    const seat* own = seat_of(list, self_);
    const auto task = claim().task;
    if (own == nullptr || dialled_host(own->listed.address) != dialled_host(called_at_) ||
        (task && *task != task_id{own->listed.job, own->listed.index})) {
      return absence::elsewhere;
    }
    if (last_ && list.round <= last_->round) return absence::led_by_another;
    if (checks_listing() && !follows_from(list, *agenda_, rules_)) return absence::another_list;
    return std::nullopt;
  }

  void take(propose& asked, time_point) {
    if (state_ != state::waiting || joins_at_ != never) return lose_leader("is out of step");
    if (const auto objection = objection_to_list(*asked.list)) return refuse(link_, *objection);
    last_ = std::move(asked.list);
    ballot_.round = last_->round;
    state_ = state::pledged;
    out_.send(link_, accept{last_->round});
  }

  void take(const commit& go, time_point) {
    if (state_ != state::pledged || go.round != last_->round) return;
    state_ = state::running;
    has_run_ = true;
    own_seat_ = seat_of(*last_, self_)->listed;
    memory_ = {};
    out_.tell(started{last_});
  }

  void take(stop& why, time_point) {
    // A member that has stopped because of its own failure still learns which failure came first.
    if (state_ == state::pledged) {
      state_ = state::waiting;
    } else if (has_run_ && state_ != state::concluded) {
      end_round(std::move(why));
    }
  }

  void take(standing& told, time_point now) {
    if (checks_listing() && !told.fingerprint.empty()) {
      doubts_listing_ = doubts_listing_ || told.fingerprint != agenda_->facts.fingerprint;
    }
    if (state_ != state::running) memory_.hear(told, now);
    ballot_.running = told.running;
    out_.tell(std::move(told));
  }

  void take(gathered& all, time_point) {
    if (state_ == state::running) out_.tell(std::move(all));
  }

  void take(const verdict& ended, time_point now) {
    out_.send(link_, noted{});
    if (state_ == state::concluded) return;
    state_ = state::concluded;
    verdict_ = ended;
    // Long enough for a member that was not told to notice that its leader has gone, and to call.
    stays_until_ = after(now, scaled(rules_.heartbeat_timeout, 2));
    out_.tell(ended);
  }

  void take(const dismiss&, time_point) {
    if (state_ == state::concluded) adjourn();
  }

  void take(const beat&, time_point) {}

  template <class MembersOwn>
  void take(const MembersOwn&, time_point) {
    lose_leader("is out of step");
  }

  void end_round(stop why) {
    if (state_ == state::running && rules_.in_rounds) state_ = state::stopping;
    out_.tell(std::move(why));
  }

  void lose_leader(const char* how) {
    if (link_ != 0) out_.hang_up(std::exchange(link_, 0));
    if (state_ == state::pledged) state_ = state::waiting;
    if (state_ != state::running) return;
    const seat* leaders = seat_of(*last_, last_->leader);
    const auto position = leaders != nullptr ? leaders - last_->seats.data() : 0;
    end_round({cat(describe_seat(*last_, static_cast<std::size_t>(position)), " ", how)});
  }

  void adjourn() {
    stays_until_ = never;
    out_.tell(adjourned{});
  }

  const rules& rules_;
  const incarnation self_;
  outbox& out_;
  std::shared_ptr<const agenda> agenda_;

  state state_ = state::waiting;
  bool has_run_ = false;
  bool leaving_ = false;
  std::uint16_t free_port_ = 0;
  std::shared_ptr<const proposal> last_;
  place own_seat_;  // In the last round that started.
  bool was_in_round_ = false;
  time_point run_on_until_{};
  std::optional<verdict> verdict_;
  time_point stays_until_ = never;

  link_id link_ = 0;
  ballot ballot_;
  std::string called_at_;
  time_point joins_at_ = never;  // Set while it holds its join back.
  time_point silent_at_{};
  time_point next_beat_{};
  recollection memory_;
  bool doubts_listing_ = false;
  bool has_met_rival_ = false;
};

}  // namespace roster::detail::protocol
