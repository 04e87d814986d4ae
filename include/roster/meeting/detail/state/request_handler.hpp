#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <roster/limits.hpp>
#include <roster/meeting/detail/state/early_release.hpp>
#include <roster/meeting/detail/state/job_stopper.hpp>
#include <roster/meeting/detail/state/job_view.hpp>
#include <roster/printable.hpp>

namespace roster::detail::protocol {

/// Carries out what a leader's followers ask, and answers each when that is done.
class request_handler {
 public:
  request_handler(const config& own, peer_table& table, round_driver& rounds, next_wakeup& wake,
                  outbox& out)
      : config_{own},
        table_{table},
        rounds_{rounds},
        wake_{wake},
        out_{out},
        stopper_{own, table, rounds, wake} {}

  void take(const peer& from, control_request asked, time_point now) {
    if (open_.size() == limits::meeting_members) return;
    asked.host = printable(std::move(asked.host));
    open_.push_back({from.link, std::move(asked), after(now, timing::wait_for_untold(config_))});
  }

  /// By its `leaving`, or by a `farewell` that has overtaken that.
  void note_leaving(incarnation goer) {
    for (open_request& each : open_) {
      const bool is_awaited = !each.has_begun && each.asked.target == goer && goer != 0;
      if (is_awaited && table_.find(each.link) != nullptr) confirm_drain(each);
    }
  }

  bool has_requests() const { return !open_.empty(); }

  /// Whether the job is to end, so that no round may be proposed.
  bool stops_job() const { return stopper_.has_begun(); }

  /// Takes the first step of each new request, and releases hosts that spares can replace.
  void act(const listing_view& listed, time_point now) {
    answer_some([&](open_request& each, const peer& asker) -> std::optional<control_reply> {
      if (each.has_begun || rounds_.current() == phase::concluding) return std::nullopt;
      return begin(each, asker, listed, now);
    });
    if (rounds_.current() != phase::running) return;
    for (const link_id each : find_replaceable(table_, rounds_, listed)) {
      peer& member = *table_.find(each);
      let_go(member, {{leave_reason::notice, member.end_cause}});
    }
  }

  /// Answers what is done. `describe()` gives the leader's `status`. With `may_start`, the job has
  /// the hosts for its next round.
  template <class Describe>
  void conclude(const listing_view& listed, bool may_start, Describe describe, time_point now) {
    const bool is_running = rounds_.current() == phase::running;
    const bool is_gathering = rounds_.current() == phase::gathering;
    const bool has_stopped = is_gathering && stopper_.is_done(now);
    answer_some([&](const open_request& each, const peer& asker) -> std::optional<control_reply> {
      const request_kind kind = each.asked.kind;
      const bool is_drained = kind == request_kind::drain && each.has_begun &&
                              !is_following(each.asked.target) &&
                              (is_running || (is_gathering && is_at_rest(may_start, now)));
      const bool is_done = kind == request_kind::status || is_drained ||
                           (kind == request_kind::stop && has_stopped) ||
                           (kind == request_kind::restart && each.has_begun && is_running);
      if (!is_done) return std::nullopt;
      control_reply given{0, request_outcome::done};
      if (kind == request_kind::stop) stopper_.complete(given, listed);
      given.view = job_viewer{table_, rounds_, listed}.view_for(asker, now);
      if (stops_job()) given.view->phase = job_phase::ending;
      if (is_gathering && given.view->phase == job_phase::meeting) given.view->waiting = describe();
      return given;
    });
    if (has_stopped) stopper_.release_all();
  }

 private:
  struct open_request {
    link_id link;
    control_request asked;
    time_point looks_until;  // For a host to drain.
    bool has_begun = false;
  };

  // Forgets those that are answered, and those whose askers have gone.
  template <class Decide>
  void answer_some(Decide decide) {
    for (open_request& each : std::exchange(open_, {})) {
      const peer* asker = table_.find(each.link);
      if (asker == nullptr) continue;
      std::optional<control_reply> given = decide(each, *asker);
      if (!given) {
        open_.push_back(std::move(each));
        continue;
      }
      given->ticket = each.asked.ticket;
      out_.send(each.link, std::move(*given));
    }
  }

  std::optional<control_reply> begin(open_request& each, const peer& asker,
                                     const listing_view& listed, time_point now) {
    const member_name asked_at{"", 0, "", asker.at->name};
    switch (each.asked.kind) {
      case request_kind::status:
        break;
      case request_kind::stop:
        stopper_.begin(asked_at, now);
        break;
      case request_kind::restart:
        // Otherwise the next round's workers start after the request anyway.
        if (rounds_.current() == phase::running)
          rounds_.end_round({stop_cause::restart_asked, asked_at}, now);
        break;
      case request_kind::drain:
        return begin_drain(each, asker, listed, now);
      default:
        return control_reply{0, request_outcome::unsupported};
    }
    each.has_begun = true;
    return std::nullopt;
  }

  // A drain has begun once its target has said that it leaves. One that is lost before that may
  // never have heard, and could come back.
  std::optional<control_reply> begin_drain(open_request& each, const peer& asker,
                                           const listing_view& listed, time_point now) {
    control_request& asked = each.asked;
    each.has_begun = asked.target_leaves;
    if (each.has_begun) return std::nullopt;
    const host* at = asked.host.empty() ? asker.at : find_host(asked.host, listed);
    if (at == nullptr && asked.target == 0)
      return control_reply{0, request_outcome::target_unknown};
    if (at != nullptr && at->may_follow_soon() && now < each.looks_until) {
      wake_.by(each.looks_until);
      return std::nullopt;
    }
    const peer* agent = at != nullptr ? at->agent() : nullptr;
    if (agent != nullptr && asked.must_go_on && asked.target == 0 && is_needed(*at, listed))
      return control_reply{0, request_outcome::target_is_needed};
    if (agent == &asker) return control_reply{0, request_outcome::target_is_asker};
    if (agent == nullptr || (asked.target != 0 && asked.target != agent->member.who))
      return control_reply{0, request_outcome::target_missing};
    if (std::exchange(asked.target, agent->member.who) == 0)
      out_.send(each.link,
                control_reply{asked.ticket, request_outcome::target_found, asked.target});
    each.looks_until = after(now, timing::wait_for_untold(config_));
    let_go(*table_.find(agent->link), {{leave_reason::drained}, {"", 0, "", asker.at->name}});
    if (agent->is_leaving) confirm_drain(each);
    return std::nullopt;
  }

  bool is_needed(const host& at, const listing_view& listed) const {
    turnout come = rounds_.start.find_turnout(listed);
    for (const peer*& each : come.holders) {
      if (each != nullptr && (each->at == &at || each->is_released)) each = nullptr;
    }
    const selection rest = rounds_.start.select(come, listed, counting::the_busy_too);
    return !stops_job() && (!rest.meets_bounds || !rest.has_majority);
  }

  void confirm_drain(open_request& each) {
    control_request& asked = each.asked;
    each.has_begun = asked.target_leaves = true;
    out_.send(each.link, control_reply{asked.ticket, request_outcome::target_leaves, asked.target});
  }

  // By its address, or by a name that only it has.
  const host* find_host(const std::string& wanted, const listing_view& listed) const {
    const auto& hosts = table_.hosts();
    const auto by_address = hosts.find(dialled_host(wanted));
    if (by_address != hosts.end()) return &by_address->second;
    const host* named = nullptr;
    const auto look_in = [&](const entry_list& list) {
      for (const entry& each : list.items) {
        if (to_lower(each.name) != to_lower(wanted)) continue;
        const auto found = hosts.find(dialled_host(each.address));
        if (found == hosts.end()) continue;
        if (named != nullptr && named != &found->second) return false;
        named = &found->second;
      }
      return true;
    };
    const known_round* last = rounds_.history.last_started();
    if (!look_in(*listed.entries)) return nullptr;
    return named != nullptr || last == nullptr || look_in(*last->list->entries) ? named : nullptr;
  }

  void let_go(peer& member, release why) {
    if (!std::exchange(member.is_released, true)) out_.send(member.link, std::move(why));
  }

  bool is_following(incarnation who) const {
    return table_.any([who](const peer& p) { return p.is_attached() && p.member.who == who; });
  }

  // Nothing more happens until a host comes, or the job has settled.
  bool is_at_rest(bool may_start, time_point now) const {
    const time_point quiet_at = rounds_.history.quiet_at();
    wake_.by(quiet_at, now);
    return !may_start && now >= quiet_at && !table_.awaits_a_host();
  }

  const config& config_;
  peer_table& table_;
  round_driver& rounds_;
  next_wakeup& wake_;
  outbox& out_;
  job_stopper stopper_;
  std::vector<open_request> open_;
};

}  // namespace roster::detail::protocol
