#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include <roster/meeting/detail/state/leader_link.hpp>
#include <roster/meeting/detail/state/proposal_checks.hpp>
#include <roster/meeting/detail/state/round_memory.hpp>

namespace roster::detail::protocol {

enum class stage {
  waiting,      // It has no work, and may follow a better leader.
  pledged,      // It has accepted a list, and waits for `commit` or `stop`.
  running,      // Its work runs, or has succeeded.
  standing_by,  // It is a spare of a round that runs.
  stopping,     // Its round has ended, and its work has yet to.
  concluded,    // It has the job's result.
};

/// What a follower knows, and by which it judges an invitation.
struct member_state {
  const config& own;
  const incarnation self;
  leader_link link;
  stage now_in = stage::waiting;
  bool is_leaving = false;
  round_memory rounds{};
  shared_listing listing{};            // Its own last reading of the source.
  std::optional<job_result> result{};  // Once it has concluded.
  std::uint64_t term = 0;              // The highest that it has followed, or has been given.
  time_point candidate_until = long_ago;
  time_point has_waited_until = long_ago;  // See `take_over::has_waited`.

  /// A metered listing may be old, and so says only whom to trust.
  bool checks_listing() const { return !own.metered; }

  bool is_in_round() const { return now_in == stage::running || now_in == stage::standing_by; }

  self_claim claim() const {
    self_claim known = own.claim;
    if (!known.task && checks_listing() && !own.by_host && listing) known.task = listing->self;
    return known;
  }

  /// Its first entry in the last round that started, or null.
  const entry* last_entry() const {
    if (!rounds.started || rounds.started->own.empty()) return nullptr;
    return &rounds.started->list->entries->items[rounds.started->own.front()];
  }

  /// Whether its own listing has the host, or its last round does.
  bool knows_host(const std::string& host) const {
    const std::string dialled = dialled_host(host);
    if (listing && listing->has_host(dialled)) return true;
    if (!rounds.started) return false;
    const auto is_there = [&dialled](const entry& e) { return dialled_host(e.address) == dialled; };
    const auto& items = rounds.started->list->entries->items;
    return std::any_of(items.begin(), items.end(), is_there);
  }

  /// Why the invitation is not meant for this process at all.
  std::optional<refusal_reason> objection_to_job(const invite& asked) const {
    if (asked.job != own.job) return refusal_reason::another_job;
    if (const entry* last = last_entry()) {
      // A member may listen on several loopback addresses, but it has only one of them.
      if (is_loopback(asked.host) && dialled_host(asked.host) != dialled_host(last->address)) {
        return refusal_reason::elsewhere;
      }
      const auto is_own = [port = port_of(last->address)](const offer& o) {
        return o.port == port;
      };
      if (now_in == stage::running &&
          std::none_of(asked.offers.begin(), asked.offers.end(), is_own)) {
        return refusal_reason::another_job;
      }
    }
    if (!fits_command(asked, find_own_offer(asked, claim()), own)) {
      return refusal_reason::another_command;
    }
    if (now_in == stage::concluded) return refusal_reason::concluded;
    if (link.leads_to(asked) && (asked.host != link.called_at() || link.has_moved()))
      return refusal_reason::taken;
    return std::nullopt;
  }

  /// Why it does not follow a leader of its own job.
  std::optional<refusal_reason> objection_to_leader(const invite& asked, time_point now) const {
    if (is_in_round()) return refusal_reason::running;
    if (!differing_setting(own.settings, asked.settings).empty()) {
      return refusal_reason::other_settings;
    }
    if (is_leaving && now_in != stage::stopping) return refusal_reason::leaving;
    if (checks_listing() && (!listing || asked.fingerprint != listing->facts.fingerprint)) {
      return refusal_reason::another_list;
    }
    if (find_own_offer(asked, claim()).is_elsewhere) return refusal_reason::elsewhere;
    if (asked.probe && asked.from.leader != self) return refusal_reason::probed;
    const bool has_better = link.is_open() && asked.from < link.leaders_ballot();
    const bool will_lead = now < candidate_until && !asked.from.running && asked.from.term < term;
    if (now_in == stage::pledged || has_better || will_lead) return refusal_reason::led_by_another;
    return std::nullopt;
  }

  /// Why it cannot have these entries of a list.
  std::optional<refusal_reason> objection_to_place(const proposal& list, const positions& given,
                                                   const std::optional<offer>& wanted) const {
    if (!are_within(given, list)) return refusal_reason::elsewhere;
    bool has_wanted = !wanted;
    for (const std::size_t i : given) {
      const entry& each = list.entries->items[i];
      if (dialled_host(each.address) != dialled_host(link.called_at())) {
        return refusal_reason::elsewhere;
      }
      has_wanted = has_wanted || (each.job == wanted->job && port_of(each.address) == wanted->port);
    }
    if (!has_wanted) return refusal_reason::elsewhere;
    if (list.id.number <= rounds.highest_number()) return refusal_reason::led_by_another;
    return std::nullopt;
  }
};

}  // namespace roster::detail::protocol
