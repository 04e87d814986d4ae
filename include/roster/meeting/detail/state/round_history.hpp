#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <list>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <roster/detail/rank.hpp>
#include <roster/meeting/detail/state/peer_table.hpp>

namespace roster::detail::protocol {

/// What a leader knows of one round, whoever has led it.
struct known_round {
  explicit known_round(shared_proposal agreed)
      : list{std::move(agreed)}, stopped(list->entries->items.size()), finished(stopped.size()) {}

  shared_proposal list;
  bool has_started = false;
  bool has_ended = false;  // Nothing of it can run any more.
  std::size_t witnesses = 0;
  time_point last_alive = long_ago;  // When a witness was last in it.
  std::vector<bool> stopped;         // For each entry, by its member's own word.
  std::vector<bool> finished;
  std::set<incarnation> gone{};  // Members that will never be in another round.
  std::set<incarnation> gone_spares{};
  bool leader_has_gone = false;
  bool was_stopped_here = false;
  bool is_outdated = false;  // This leader has heard of it while a round of its own ran.

  const round_id& id() const { return list->id; }

  /// They back every leader, since they can help none to start a round.
  std::size_t count_gone() const { return gone.size() + gone_spares.size(); }

  bool may_run() const {
    return !has_ended && std::find(stopped.begin(), stopped.end(), false) != stopped.end();
  }

  /// Whether it is known that the round cannot go on.
  bool is_over() const {
    if (was_stopped_here) return true;
    for (std::size_t i = 0; i < stopped.size(); ++i) {
      if (stopped[i] && !finished[i]) return true;
    }
    return false;
  }

  bool has_rank_at(std::size_t position) const {
    return has_rank(list->entries->items[position].job);
  }

  bool has_succeeded() const {
    bool any = false;
    for (std::size_t i = 0; i < finished.size(); ++i) {
      if (has_rank_at(i) && !finished[i]) return false;
      any = any || finished[i];
    }
    return any;
  }

  /// Whether all who have been heard from have finished, and only the word of the rest is missing.
  bool may_have_succeeded() const {
    bool any = false;
    for (std::size_t i = 0; i < finished.size(); ++i) {
      if (has_rank_at(i) && !finished[i] && stopped[i]) return false;
      any = any || (has_rank_at(i) && finished[i]);
    }
    return any;
  }

  /// Whether a member has nothing left to do, so that the others do not need it.
  bool is_done_with(const positions& own) const {
    const auto is_done = [this](std::size_t i) { return finished[i] && has_rank_at(i); };
    return std::all_of(own.begin(), own.end(), is_done);
  }

  void mark(std::vector<bool>& marks, const positions& own) const {
    if (!are_within(own, *list)) return;
    for (const std::size_t i : own) marks[i] = true;
  }
};

/// The rounds that a leader's followers have been in, and when nothing of them can run any more.
/// Only a member's own word or its deadline shows that its work has stopped.
class round_history {
 public:
  round_history(const config& own, peer_table& table, time_point granted_before)
      : config_{own}, table_{table}, deadlines_end_{granted_before} {}

  /// Takes what a new follower remembers.
  void learn(invite_ok& member, time_point now) {
    wait_until(after(now, scaled(member.promised, timing::drift)));
    if (member.started) learn(*member.started, true, now);
    if (member.accepted) learn(*member.accepted, false, now);
  }

  void learn(const farewell& said) {
    for (const past_round& told : said.rounds) {
      known_round* round = find(told.id);
      if (round == nullptr) continue;
      round->mark(round->stopped, told.own);
      if (told.finished) mark_finished(*round, told.own);
      if (!told.own.empty()) round->gone.insert(said.who);
      round->leader_has_gone = round->leader_has_gone || said.who == told.id.leader;
    }
  }

  /// The follower has no work.
  void note_stopped(const peer& each) {
    for (known_round& round : rounds_) {
      const past_round* part = each.part_in(round.id());
      if (part == nullptr) continue;
      round.mark(round.stopped, part->own);
      if (each.is_leaving && !part->own.empty()) round.gone.insert(each.member.who);
    }
  }

  void note_spare_leaves(const peer& each) {
    for (known_round& round : rounds_) {
      const past_round* part = each.part_in(round.id());
      if (part != nullptr && part->own.empty()) round.gone_spares.insert(each.member.who);
    }
  }

  void note_finished(const peer& each, const round_id& id) {
    known_round* round = find(id);
    const past_round* part = each.part_in(id);
    if (round != nullptr && part != nullptr) mark_finished(*round, part->own);
  }

  /// Some member that cannot be asked may have a deadline as late as this.
  void wait_until(time_point deadline) { deadlines_end_ = std::max(deadlines_end_, deadline); }

  /// When no work of any known round can be running; `never` while any host says that it has some.
  time_point quiet_at(time_point has_majority_since = long_ago) const {
    const auto has_work = [](const peer& p) { return p.has_work() || p.last_refusal.has_work; };
    if (table_.any(has_work)) return never;
    time_point quiet = long_ago;
    for (const known_round& round : rounds_) {
      if (!round.may_run() || never_started(round)) continue;
      quiet = std::max(quiet, deadlines_end_);
      if (config_.leased || blocks_renewals(round)) continue;
      // A round goes on without its spares, and without those who have finished, until it is
      // outnumbered.
      const time_point ends_at = round.is_over() || round.is_outdated
                                     ? round.last_alive
                                     : std::max(round.last_alive, has_majority_since);
      quiet = std::max(quiet, after(ends_at, timing::longest_run_on(config_)));
    }
    return quiet;
  }

  /// Whether some member of a known round has not said that it has stopped.
  bool lacks_a_word() const {
    const auto may_run = [](const known_round& each) { return each.may_run(); };
    return std::any_of(rounds_.begin(), rounds_.end(), may_run);
  }

  /// The leader's own proposal. It is made only once all earlier rounds have ended.
  known_round& begin(shared_proposal list) {
    ended_ = list->ended;
    const known_round* kept = last_started();
    rounds_.remove_if([kept](const known_round& each) { return &each != kept; });
    for (known_round& each : rounds_) each.has_ended = true;
    known_round& round = rounds_.emplace_back(std::move(list));
    round.witnesses = round.list->witnesses;
    return round;
  }

  /// The leader's own round is known to be the latest, whatever numbers its late spares have seen.
  void outdate_all_but(const known_round& running) {
    for (known_round& each : rounds_) each.is_outdated = &each != &running;
  }

  /// The round from which ranks are kept, or null.
  const known_round* last_started() const { return latest(true); }

  /// The same, but it may only have been proposed.
  const known_round* last_proposed() const { return latest(false); }

  /// A round that passes and may be the last that ran, or null. Newcomers number their rounds
  /// afresh, so there can be several.
  template <class Test>
  const known_round* find_among_last(Test test) const {
    const known_round* last = last_started();
    for (const known_round& each : rounds_) {
      const bool may_be_last = &each == last || (!each.has_ended && !each.is_outdated);
      if (may_be_last && test(each)) return &each;
    }
    return nullptr;
  }

  known_round* find(const round_id& id) {
    const auto is_it = [&id](const known_round& each) { return each.id() == id; };
    const auto found = std::find_if(rounds_.begin(), rounds_.end(), is_it);
    return found == rounds_.end() ? nullptr : &*found;
  }

  const std::list<known_round>& rounds() const { return rounds_; }

  /// The rounds that a follower need not describe.
  std::vector<round_id> known_ids() const {
    // One that is later than the last that is known to have started may be the one with the ranks.
    const known_round* last = last_started();
    std::vector<round_id> ids;
    for (const round_id& each : ended_) {
      if (last != nullptr && each < last->id()) ids.push_back(each);
    }
    for (const known_round& each : rounds_) ids.push_back(each.id());
    return ids;
  }

  /// The last few of all rounds that it has heard of. Newcomers number their rounds afresh, so
  /// `last` is among them whatever its number. It may be null.
  std::vector<round_id> recent_ids(const known_round* last) const {
    std::set<round_id> ids{ended_.begin(), ended_.end()};
    for (const known_round& each : rounds_) {
      ids.insert(each.id());
      ids.insert(each.list->ended.begin(), each.list->ended.end());
    }
    while (ids.size() > most_remembered) {
      const bool keeps_lowest = last != nullptr && *ids.begin() == last->id();
      ids.erase(keeps_lowest ? std::next(ids.begin()) : ids.begin());
    }
    return {ids.begin(), ids.end()};
  }

 private:
  // A member that has missed more rounds than this has long passed its deadline.
  static constexpr std::size_t most_remembered = 8;

  static void mark_finished(known_round& round, const positions& own) {
    round.mark(round.finished, own);
    round.has_started = true;
  }

  const known_round* latest(bool started) const {
    const known_round* found = nullptr;
    for (const known_round& each : rounds_) {
      if (each.is_outdated || (started && !each.has_started)) continue;
      if (found == nullptr || found->id() < each.id()) found = &each;
    }
    return found;
  }

  void learn(past_round& told, bool has_started, time_point now) {
    const shared_patch sent = std::exchange(told.list, nullptr);
    known_round* round = find(told.id);
    if (round == nullptr) {
      const shared_proposal list = apply_patch(sent);
      if (!list || list->id != told.id) return;
      round = &rounds_.emplace_back(list);
      table_.add_hosts_of(*list);
      close_ended_rounds();
    }
    if (!are_within(told.own, *round->list)) told.own.clear();
    round->has_started = round->has_started || has_started;
    round->witnesses = std::max(round->witnesses, told.witnesses);
    round->last_alive =
        std::max(round->last_alive, after(now, -scaled(told.age, 1 / timing::drift)));
    if (told.finished) mark_finished(*round, told.own);
  }

  // Whoever proposed a round had seen to it that those before had ended.
  void close_ended_rounds() {
    const auto close = [this](const std::vector<round_id>& ids) {
      for (const round_id& id : ids) {
        if (known_round* round = find(id)) round->has_ended = true;
      }
    };
    close(ended_);
    for (const known_round& each : rounds_) close(each.list->ended);
  }

  // A round starts only if all its members accept. This finds one that was in the round before, and
  // so would have been asked, but has never heard of it.
  bool never_started(const known_round& round) const {
    if (round.has_started) return false;
    return config_.by_host ? has_unaware_host(round) : has_unaware_task(round);
  }

  bool has_unaware_task(const known_round& round) const {
    const auto& changes = round.list->changes;
    const auto is_before = [&](const known_round& each) { return each.id() == changes->since; };
    const auto before =
        changes ? std::find_if(rounds_.begin(), rounds_.end(), is_before) : rounds_.end();
    return before != rounds_.end() && table_.any([&](const peer& each) {
      if (!each.is_attached() || !each.is_member_of(before->id())) return false;
      const std::uint32_t position = each.part_in(before->id())->own.front();
      return before->has_rank_at(position) &&
             std::count(changes->lost.begin(), changes->lost.end(), position) == 0 &&
             each.member.highest_round < round.id().number;
    });
  }

  bool has_unaware_host(const known_round& round) const {
    const auto& before = round.list->ended;
    std::set<std::string> unaware;
    for (const auto& [key, at] : table_.hosts()) {
      for (const peer& each : at.peers) {
        const auto& last = each.member.started;
        if (each.is_attached() && last && each.member.highest_round < round.id().number &&
            std::count(before.begin(), before.end(), last->id) != 0) {
          unaware.insert(key);
        }
      }
    }
    const auto& items = round.list->entries->items;
    return std::any_of(items.begin(), items.end(), [&unaware](const entry& each) {
      return unaware.count(dialled_host(each.address)) != 0;
    });
  }

  // Whether so many of its witnesses are here that no other leader can have the promises it needs.
  bool blocks_renewals(const known_round& round) const {
    bool has_member = false;
    const std::size_t here = table_.count([&](const peer& each) {
      if (!each.is_available()) return false;
      has_member = has_member || each.is_member_of(round.id());
      return each.part_in(round.id()) != nullptr;
    });
    return 2 * here > round.witnesses || (2 * here == round.witnesses && has_member);
  }

  const config& config_;
  peer_table& table_;
  std::list<known_round> rounds_;
  std::vector<round_id> ended_;  // As this leader's last proposal has them.
  time_point deadlines_end_;
};

}  // namespace roster::detail::protocol
