#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <variant>

#include <roster/meeting/detail/state/admission.hpp>
#include <roster/meeting/detail/state/follower.hpp>
#include <roster/meeting/detail/state/leader.hpp>
#include <roster/meeting/detail/state/listing_schedule.hpp>
#include <roster/meeting/detail/state/will_holder.hpp>

namespace roster::detail::protocol {

/// One process's whole part in the protocol: it follows, leads if nobody calls it in time, and
/// decides when to read the source. Whoever drives it calls `tick` after each batch of events and
/// at `next_tick`, and then empties `out`. Each `now` must be read after the event has happened.
class node {
 public:
  /// `self` and `token` are random, and not 0. It listens `port_offset` above the meeting's port.
  node(config own, incarnation self, std::uint64_t token, std::uint16_t port_offset)
      : config_{std::move(own)},
        self_{self},
        token_{token},
        port_offset_{port_offset},
        chance_{static_cast<std::uint32_t>(self >> 16U)} {}

  node(const node&) = delete;
  node& operator=(const node&) = delete;

  outbox out;

  // The network.

  void connected(link_id link) {
    if (leader_) leader_->inbox().connected(link);
  }

  void receive(link_id link, message said, time_point now) {
    if (admission_.owns(link)) {
      auto passed = admission_.conclude(link, std::holds_alternative<verify_ok>(said));
      if (passed) answer(passed->link, std::move(passed->asked), now);
    } else if (member().link.is(link)) {
      follower_.receive(std::move(said), now);
    } else if (!is_outgoing(link)) {
      take_first_message(link, std::move(said), now);
    } else if (!follower_.own_will().take_answer(link) && leader_) {
      leader_->inbox().receive(link, std::move(said), now);
    }
  }

  /// Part of a long frame has come.
  void heard(link_id link, time_point now) {
    if (member().link.is(link)) follower_.heard(now);
    if (leader_) leader_->inbox().heard(link, now);
  }

  void closed(link_id link, refusal_reason why, time_point now) {
    if (admission_.owns(link)) admission_.conclude(link, false);
    if (member().link.is(link)) follower_.closed(now);
    if (leader_) leader_->inbox().closed(link, why, now);
    follower_.own_will().closed(link, now);
    wills_.release(link);
  }

  /// The other end has closed the link in good order, and not reset it. `closed` follows.
  void ended_in_order(link_id link) {
    if (const auto said = wills_.release(link)) follower_.pass_on(*said);
  }

  /// Whether it may take a lower port. Its leader would call it there, and so end the proposal.
  bool may_move(time_point now) const {
    // Each task that is lost frees a port, and those beside it must not dodge the next leader.
    const auto& last = member().rounds.started;
    const bool stays = config_.has_rounds_of_tasks() && last && !member().is_in_round() &&
                       now < after(last->left_at, timing::stay_on_port);
    return member().now_in != stage::pledged && !stays;
  }

  void moved(std::uint16_t port_offset, time_point now) {
    const bool is_new = std::exchange(port_offset_, port_offset) != port_offset;
    if (is_new && config_.has_rounds_of_tasks()) follower_.moved(port_offset, now);
    if (leader_) leader_->moved(port_offset);
  }

  // The source and the lease.

  void listed(shared_listing fresh, time_point now) {
    // The caller is about to be followed. Had it been slow, all would begin to lead together.
    const bool was_called = !member().listing && admission_.has_unknown_caller();
    const bool was_slow = !view_ && now > after(lead_at_, timing::slow_listing);
    listings_.succeeded(fresh->facts, draw(chance_), now);
    has_met_rival_ = false;
    view_ = fresh;
    follower_.set_listing(std::move(fresh));
    if (was_slow) lead_at_ = after(now, wait_to_lead());
    if (was_called) lead_at_ = after(now, timing::sum(timing::check_of_leader, wait_to_lead()));
    if (leader_) leader_->set_listing(view_, listings_.doubted_until(), now);
  }

  void listing_failed(std::string what, time_point now) {
    listings_.failed(what, draw(chance_), now);
    has_met_rival_ = false;
    if (leader_) return leader_->set_source_error(std::move(what), now);
    status told;
    told.source_error = std::move(what);
    if (seeks_leader()) out.tell(std::move(told));
  }

  void listing_cancelled() { listings_.cancelled(); }

  void lease_answered(std::uint64_t ticket, const lease_answer& answer, time_point now) {
    if (leader_) leader_->lease_answered(ticket, answer, now);
  }

  // The program.

  /// Nothing of any round runs here, and `free_port` is held for the next.
  void become_ready(std::uint16_t free_port, work_summary last = {}) {
    is_giving_up_ = false;
    follower_.become_ready(free_port, std::move(last));
  }

  /// This member's work in a round has failed, or else succeeded.
  void work_ended(const round_id& round, std::optional<payload> failure, time_point now) {
    follower_.work_ended(round, std::move(failure), now);
  }

  /// Its work has been killed at a deadline, although a renewal may have come since.
  void work_expired(time_point now) { follower_.work_expired(now); }

  void give(const round_id& round, contribute part) { follower_.give(round, std::move(part)); }

  /// Ends the wait with `gave_up`. A member that has accepted a list first hears the outcome, since
  /// the others may be starting. A spare of a running round stays, unless `even_as_spare`.
  void give_up(bool even_as_spare) {
    is_giving_up_ = true;
    gives_up_as_spare_ = even_as_spare;
  }

  /// Takes part in no further round, and tells the others so. `dismissed` follows once its work has
  /// stopped, and nobody needs it to renew a deadline.
  void leave(time_point now, const leaving& why = {}) {
    if (leader_) leader_->take_leave(why, now);
    if (!is_needed_as_leader()) stop_leading();
    follower_.leave(why, leader_ != nullptr, now);
  }

  /// Where members are hosts: what this one's users ask, and its machine's end.
  request_sender& requests() { return follower_.requests(); }

  /// Where members are hosts: whether this one may have a rank.
  fitness_sender& fitness() { return follower_.fitness(); }

  /// The process has become its command. It now gives the list to members that are restarted.
  void offer_list() { offers_list_ = true; }

  // Time.

  void tick(time_point now) {
    admission_.tick(now, member().listing != nullptr,
                    [this](const std::string& host) { return member().knows_host(host); });
    follower_.tick(now);
    wills_.tick(now);
    if (auto told = requests().take_release(now)) obey(*told, now);
    follow_or_lead(now);
    if (leader_) leader_->tick(now);
    if (leader_ && leader_->has_resigned()) stop_leading();
    if (has_failed()) leave(now);
    if (member().is_leaving && !is_needed_as_leader()) stop_leading();
    if (member().is_leaving && !leader_ && !follower_.has_work()) follower_.go();
    if (!leader_ && seeks_leader() && lead_at_ == never) lead_at_ = after(now, wait_to_lead());
    if (const listing_need need = need_of_listing(now); listings_.due(need, likely_size()) <= now) {
      listings_.begin(need);
    }
    if (is_giving_up_ && member().now_in != stage::pledged) end_wait(now);
  }

  time_point next_tick(time_point now) const {
    const time_point leading = leader_                   ? leader_->next_tick()
                               : view_ || lead_at_ > now ? lead_at_
                                                         : never;
    return std::min({follower_.next_tick(), admission_.next_tick(), wills_.next_tick(), leading,
                     listings_.due(need_of_listing(now), likely_size())});
  }

  const config& settings() const { return config_; }
  incarnation self() const { return self_; }
  bool leads() const { return leader_ && leader_->is_confirmed(); }
  bool is_in_round() const { return member().is_in_round(); }

 private:
  const member_state& member() const { return follower_.state(); }

  bool seeks_leader() const {
    const stage now_in = member().now_in;
    return !member().link.is_open() &&
           (now_in == stage::stopping || (now_in == stage::waiting && !member().is_leaving));
  }

  // When a whole job is told to end, only its leader learns who has gone. Without that, the last to
  // stop would have no majority, and would lose the rest of their time.
  bool is_needed_as_leader() const {
    return leader_ && !config_.single_round && member().now_in != stage::concluded &&
           (follower_.has_work() || leader_->has_followers_at_work());
  }

  bool has_failed() const {
    const auto is_fatal = [](const notice& each) {
      return std::holds_alternative<cannot_start>(each);
    };
    return std::any_of(out.notices.begin(), out.notices.end(), is_fatal);
  }

  // A job that has its result ends by itself.
  void obey(const release& told, time_point now) {
    if (!config_.by_host || member().is_leaving || member().now_in == stage::concluded) return;
    out.tell(told);
    leave(now, told.why);
  }

  // Callers.

  void take_first_message(link_id link, message said, time_point now) {
    if (auto* asked = std::get_if<invite>(&said)) return answer(link, std::move(*asked), now);
    if (auto* left = std::get_if<will>(&said)) {
      if (member().rounds.concerns_us(left->said) && wills_.hold(link, std::move(left->said), now))
        return;
    }
    wills_.release(link);
    const auto* question = std::get_if<verify>(&said);
    if (question != nullptr && question->token == token_) out.send(link, verify_ok{});
    if (const auto* last = std::get_if<farewell>(&said)) follower_.pass_on(*last);
    out.hang_up(link);
  }

  // A caller that is not trusted learns no more than why it is refused.
  void answer(link_id link, invite asked, time_point now) {
    const auto objection = follower_.consider(asked, now);
    refusal no = refusal_of(asked, objection.value_or(refusal_reason::untried));
    if (!objection) {
      if (!admission_.trusts(asked)) return admission_.hold(link, std::move(asked), no, now);
      if (asked.from.leader != self_) stop_leading();
      return follower_.follow(link, asked, lease_round_, now);
    }
    if (!no.held.empty() && asked.wants_list) {
      if (!admission_.trusts(asked)) return admission_.hold(link, std::move(asked), no, now);
      no.list = make_patch(*member().rounds.started->list, nullptr);
    }
    const bool is_rival = !no.is_you && !asked.probe &&
                          (!is_stranger(no.why) || no.why == refusal_reason::another_list);
    out.send(link, std::move(no));
    out.hang_up(link);
    if (is_rival && leader_) {
      leader_->call_again(now);
      has_met_rival_ = true;
    }
  }

  refusal refusal_of(const invite& asked, refusal_reason why) const {
    refusal no{why, asked.token == token_, member().term};
    no.has_work =
        follower_.has_work() && (!is_stranger(why) || why == refusal_reason::another_list);
    if (why == refusal_reason::other_settings) {
      no.setting = differing_setting(config_.settings, asked.settings);
    }
    if (why == refusal_reason::concluded && knows_result_round(asked)) no.result = member().result;
    if (why == refusal_reason::running && offers_list_) {
      no.held = member().rounds.started->own;
      no.was_readmitted = follower_.was_readmitted();
    }
    return no;
  }

  bool knows_result_round(const invite& asked) const {
    const auto& rounds = member().result->rounds;
    return std::any_of(rounds.begin(), rounds.end(),
                       [&asked](const round_id& id) { return asked.knows(id); });
  }

  // Leading.

  void follow_or_lead(time_point now) {
    if (member().link.is_open() && member().link.leaders_ballot().leader != self_)
      return settle_as_follower();
    if (!seeks_leader()) lead_at_ = never;
    if (seeks_leader()) recall_view();
    if (!leader_ && seeks_leader() && now < member().candidate_until) lead_at_ = now;
    if (leader_ || now < lead_at_ || !view_) return;
    lead_at_ = never;
    has_led_ = true;
    const std::uint64_t round = std::max(member().rounds.highest_number(), proposed_round_);
    const ballot from{false, member().term, round, config_.preferred_leader, self_};
    const leader_identity identity{from,
                                   token_,
                                   port_offset_,
                                   granted_until_,
                                   static_cast<std::uint32_t>(chance_()),
                                   member().has_waited_until};
    leader_ = std::make_unique<leader>(config_, identity, view_, out, now);
    leader_->set_listing(view_, listings_.doubted_until(), now);
    leader_->set_source_error(listings_.last_error(), now);
  }

  void stop_leading() {
    if (!leader_) return;
    granted_until_ = std::max(granted_until_, leader_->granted_until());
    lease_round_ = std::max(lease_round_, leader_->lease_round());
    proposed_round_ = leader_->highest_round();
    leader_.reset();
  }

  // A metered listing grows old while a member follows. It would lead from its last round instead.
  void settle_as_follower() {
    lead_at_ = never;
    listings_.has_leader();
    if (config_.metered) view_.reset();
  }

  void recall_view() {
    const auto& last = member().rounds.started;
    if (view_ || !last || config_.single_round) return;
    const shared_listing& own = member().listing;
    const bool is_current = own && own->facts.fingerprint == last->list->facts.fingerprint;
    view_ =
        is_current ? own : std::make_shared<const listing_view>(view_of(*last->list, last->own));
  }

  duration wait_to_lead() {
    if (config_.preferred_leader && !has_led_) return {};
    const double position = likely_position();
    const duration wait = view_ ? timing::wait_to_lead(position, follower_.has_work())
                                : timing::wait_to_lead_without_listing(position);
    const duration least = has_led_ ? timing::least_wait_to_lead_again : duration{};
    return std::max(least, std::min(wait, config_.longest_wait_to_lead));
  }

  // This member's position in the listing. A member that does not know it picks one at random.
  // Where the work goes on at once, the first of those who have lost their leader must not wait for
  // it.
  double likely_position() {
    const auto& last = member().rounds.started;
    if (config_.has_rounds_of_tasks() && last && !last->own.empty()) {
      const std::uint32_t own = last->own.front();
      return last->list->leader_position.value_or(own) < own ? own - 1 : own;
    }
    if (!view_ || view_->likely.empty()) return draw(chance_) * static_cast<double>(likely_size());
    const auto& likely = view_->likely;
    return static_cast<double>(likely[std::min<std::size_t>(port_offset_, likely.size() - 1)]);
  }

  std::size_t likely_size() const {
    std::size_t size = 0;
    if (view_) {
      for (const bound& each : view_->facts.bounds) size += each.max;
      return size;
    }
    for (const quorum& each : config_.quorums) size += each.max;
    return size != 0 ? size : 10'000;
  }

  listing_need need_of_listing(time_point now) const {
    if (member().is_leaving) return listing_need::none;
    if (!view_ && (!config_.metered || now >= lead_at_)) return listing_need::first;
    if (follower_.doubts_listing()) return listing_need::doubt;
    if (leader_ && (leader_->wants_listing() || has_met_rival_)) {
      if (!leader_->is_confirmed()) return listing_need::unlisted;
      if (leader_->is_shut_out()) return listing_need::shut_out;
      return leader_->is_running() ? listing_need::running : listing_need::gathering;
    }
    return admission_.has_unknown_caller() ? listing_need::unknown_leader : listing_need::none;
  }

  void end_wait(time_point now) {
    is_giving_up_ = false;
    const bool ends_standby = gives_up_as_spare_ && member().now_in == stage::standing_by;
    if (member().now_in != stage::waiting && !ends_standby) return;
    gave_up over{std::nullopt, member().link.is_open()};
    if (leader_) over.as_leader = leader_->describe(now);
    out.tell(std::move(over));
    leave(now);
  }

  const config config_;
  const incarnation self_;
  const std::uint64_t token_;
  std::uint16_t port_offset_;
  std::minstd_rand chance_;
  admission admission_{config_, token_, out};
  follower follower_{config_, self_, out};
  will_holder wills_{out};
  listing_schedule listings_{config_, out};
  shared_listing view_;  // What it would lead from.

  std::unique_ptr<leader> leader_;
  time_point lead_at_ = never;
  bool has_led_ = false;
  bool has_met_rival_ = false;
  time_point granted_until_ = long_ago;
  std::uint64_t lease_round_ = 0;
  std::uint64_t proposed_round_ = 0;  // No later turn may give another list the same id.

  bool is_giving_up_ = false;
  bool gives_up_as_spare_ = false;
  bool offers_list_ = false;
};

}  // namespace roster::detail::protocol
