#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <roster/meeting/detail/io/round_client.hpp>
#include <roster/run/detail/health/hang_watch.hpp>
#include <roster/run/detail/health/inspector.hpp>
#include <roster/run/detail/health/stack_dump.hpp>

namespace roster::detail {

/// The tickets of an agent's own surveys begin here. Those below are its clients'.
inline constexpr std::uint64_t first_watch_ticket = std::uint64_t{1} << 62U;

/// One host's part in noticing a hang: it answers surveys about its workers, and holds them if it
/// leads. Only the supervisor's thread may use it.
class hang_monitor {
 public:
  hang_monitor(const run_options& options, worker_group& workers, protocol::round_client& rounds,
               const context& ctx)
      : group_{workers}, rounds_{rounds}, watch_{options}, inspector_{rounds.wakeup(), ctx} {}

  /// `host` is empty for a spare.
  void round_begins(const protocol::round_id& id, std::string host) {
    round_ = id.number;
    host_ = std::move(host);
    is_excused_ = true;
    looked_at_.clear();
    stacks_.clear();
    if (id.leader == rounds_.running().self()) watch_.begin(round_, clock::now());
  }

  /// The clock does not run before the workers have started, or once one has failed.
  void set_excused(bool is_excused) { is_excused_ = is_excused; }

  void round_ends() {
    watch_.end();
    ++ticket_;
    is_excused_ = true;
    dump_.thaw();
  }

  /// Gives the question back if it is a `warn` or an `end`.
  std::optional<health_question> take(const protocol::survey& put) {
    auto asked = protocol::unpack<health_question>(put.question);
    if (asked.round != 0 && asked.round != round_) return std::nullopt;
    if (asked.step == health_step::warn || asked.step == health_step::end) return asked;
    if (asked.step == health_step::look || asked.step == health_step::read_stacks) {
      asked.round = round_;
      inspector_.begin({put.ticket, asked, is_excused_ ? std::vector<watched_rank>{} : ranks()});
      return std::nullopt;
    }
    if (asked.step == health_step::freeze && !is_excused_) dump_.freeze(looked_at_);
    answer(put.ticket, progress());
    return std::nullopt;
  }

  void take(const protocol::survey_result& result) {
    if (result.ticket == ticket_) watch_.take(result, clock::now());
  }

  void tick() {
    while (auto look = inspector_.take()) answer(*look);
    if (clock::now() < watch_.due()) return;
    rounds_.post([asked = survey_of(++ticket_, watch_.ask(clock::now()))](
                     protocol::node& member, time_point) { member.requests().ask(asked); });
  }

  time_point next_tick() const {
    return is_dumping_ ? from_now(std::chrono::milliseconds{5}) : watch_.due();
  }

  /// Has the frozen workers print their stacks, and die. No other signal should reach them while
  /// `is_dumping`.
  void dump_stacks() {
    dump_.abort();
    is_dumping_ = true;
  }

  bool is_dumping() const { return is_dumping_; }

  /// Returns true once, when that is over.
  bool collect_stacks() {
    auto found = is_dumping_ ? dump_.collect(group_) : std::nullopt;
    if (!found) return false;
    stacks_ = std::move(*found);
    is_dumping_ = false;
    return true;
  }

  /// Of the last round, if it has hung. A host that had finished has only been looked at.
  rank_groups last_stacks() const { return stacks_.empty() ? groups_of(looked_at_) : stacks_; }

 private:
  std::vector<watched_rank> ranks() const {
    std::vector<watched_rank> all;
    for (std::size_t i = 0; i < group_.workers().size(); ++i) {
      const started_worker& each = group_.workers()[i];
      if (!each.ranked) continue;
      watched_rank& added = all.emplace_back(watched_rank{i, each.running ? each.id : 0});
      added.seen = each.running ? rank_group{rank_condition::unknown, "not to be seen"}
                                : rank_group{rank_condition::finished, "finished"};
      added.seen.ranks = {each.rank()};
      added.seen.host = host_;
    }
    return all;
  }

  health_answer progress() const {
    const progress_clock& seen = group_.progress();
    return {clock::now() - seen.silent_since(), seen.marks(), seen.has_progressed(),
            is_excused_ || group_.shows_prompt()};
  }

  void answer(inspection& look) {
    if (look.asked.round != round_) return;
    health_answer given = progress();
    for (const watched_rank& each : look.ranks)
      given.is_excused = given.is_excused || each.is_in_debugger;
    given.groups = groups_of(look.ranks);
    given.problems = std::move(look.problems);
    given.host = host_;
    // Once they are frozen, all would seem to have been stopped.
    if (!is_excused_ && !dump_.is_frozen()) looked_at_ = std::move(look.states);
    answer(look.ticket, given);
  }

  void answer(std::uint64_t ticket, const health_answer& given) {
    rounds_.post([said = protocol::survey_answer{ticket, protocol::pack(given)}](
                     protocol::node& member, time_point) { member.requests().answer(said); });
  }

  worker_group& group_;
  protocol::round_client& rounds_;
  hang_watch watch_;
  inspector inspector_;
  stack_dump dump_;
  std::uint64_t ticket_ = first_watch_ticket;
  std::uint64_t round_ = 0;
  std::string host_;
  bool is_excused_ = true;
  bool is_dumping_ = false;
  std::vector<watched_rank> looked_at_;
  rank_groups stacks_;
};

}  // namespace roster::detail
