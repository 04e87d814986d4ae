#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <roster/meeting/detail/state/config.hpp>
#include <roster/run/detail/blame/error_text.hpp>
#include <roster/run/detail/health/health_survey.hpp>
#include <roster/run/detail/output/output_loss.hpp>

// Picks the likeliest cause of a failed round from how all its workers have ended.
namespace roster::detail {

/// How one host's workers have ended. It travels to the leader; see `wire/fields.hpp`.
struct host_endings {
  std::string host{};
  std::optional<worker_failure> likeliest{};
  std::vector<std::int32_t> failed{};     // By errors of their own.
  std::vector<std::int32_t> victims{};    // For lack of a peer.
  std::vector<std::int32_t> survivors{};  // They ran until they were stopped, and showed no error.
  std::vector<std::int32_t> finished{};   // They had exited with 0.
  rank_groups stacks{};                   // If the round has hung.

  template <class Self, class Field>
  static void fields(Self& x, Field& field) {
    field(1, x.host);
    field(2, x.likeliest);
    field(3, x.failed);
    field(4, x.victims);
    field(5, x.survivors);
    field(6, x.finished);
    field(7, x.stacks);
  }
};

/// The higher, the likelier it is to be a round's cause.
inline int weight_of(const worker_failure& failure) {
  if (failure.is_final) return 6;
  switch (failure.kind) {
    case failure_kind::memory:
      return 5;
    case failure_kind::signal:
      return 4;
    case failure_kind::slow_exit:
      return 2;
    case failure_kind::lost_connection:
      return 1;
    case failure_kind::lost_peer:
      return 0;
    default:
      return 3;
  }
}

struct round_cause {
  worker_failure failure;
  protocol::incarnation agent = 0;  // Of the host that may be at fault, if one stands out.
};

class cause_finder {
 public:
  explicit cause_finder(const protocol::failed_round& round)
      : cause_{protocol::unpack<worker_failure>(round.first.said), round.first.who},
        is_whole_{round.endings.size() == round.list->members} {
    for (const protocol::member_report& each : round.endings)
      hosts_.emplace_back(each.who, protocol::unpack<host_endings>(each.said));
  }

  round_cause find() && {
    if (cause_.failure.kind == failure_kind::hang) {
      compare_stacks();
      return std::move(cause_);
    }
    // Among equals, the first to be reported stays.
    for (const auto& [agent, host] : hosts_) {
      if (host.likeliest && weight_of(*host.likeliest) > weight_of(cause_.failure))
        cause_ = {*host.likeliest, agent};
    }
    if (cause_.failure.kind == failure_kind::lost_peer) blame_survivor();
    if (is_shared()) cause_.agent = 0;
    name_the_others();
    return std::move(cause_);
  }

 private:
  void compare_stacks() {
    worker_failure& hang = cause_.failure;
    rank_groups all;
    for (const auto& [agent, host] : hosts_) {
      all.insert(all.end(), host.stacks.begin(), host.stacks.end());
    }
    // A rank that is stuck in the kernel cannot be killed, so its host leaves without a word on it.
    if (is_whole_ || hang.outliers.empty()) {
      worker_failure with_stacks = hang_of(hang.silence, merge_groups(all), is_whole_);
      with_stacks.round = hang.round;
      with_stacks.time = hang.time;
      with_stacks.others = hang.others;
      hang = std::move(with_stacks);
    }
    cause_.agent = 0;
    for (const auto& [agent, host] : hosts_) {
      const auto is_culprit = [&hang](const rank_group& each) {
        return each.condition != rank_condition::finished &&
               std::count(each.ranks.begin(), each.ranks.end(), hang.rank.value_or(-1)) != 0;
      };
      if (std::any_of(host.stacks.begin(), host.stacks.end(), is_culprit)) cause_.agent = agent;
    }
  }

  // All who have failed were waiting for a peer. If only one rank was not, they waited for that.
  void blame_survivor() {
    cause_.agent = 0;
    const bool has_finished = all_of(&host_endings::survivors).empty();
    const auto which = has_finished ? &host_endings::finished : &host_endings::survivors;
    const std::vector<std::int32_t> left = all_of(which);
    if (left.size() != 1 || !is_whole_) return;
    worker_failure& failure = cause_.failure;
    for (const auto& [agent, host] : hosts_) {
      if ((host.*which).empty()) continue;
      failure.ending =
          cat(has_finished ? "exited with 0 while the others still needed it"
                           : "was still running when all the others had lost touch with it",
              "; ", describe(failure));
      failure.worker = cat("rank ", left.front());
      failure.host = host.host;
      failure.rank = left.front();
      failure.kind = failure_kind::survivor;
      if (!has_finished) cause_.agent = agent;
    }
  }

  // An error that another host has too is the program's.
  bool is_shared() const {
    const worker_failure own = in_brief(cause_.failure);
    return std::any_of(hosts_.begin(), hosts_.end(), [&](const auto& each) {
      if (each.first == cause_.agent || !each.second.likeliest) return false;
      const worker_failure other = in_brief(*each.second.likeliest);
      return other.status == own.status &&
             without_rank(other.last_lines) == without_rank(own.last_lines);
    });
  }

  void name_the_others() {
    worker_failure& failure = cause_.failure;
    const bool has_cause = failure.kind != failure_kind::lost_peer;
    const auto add = [&](const char* label, std::vector<std::int32_t> ranks) {
      ranks.erase(std::remove(ranks.begin(), ranks.end(), failure.rank.value_or(-1)), ranks.end());
      if (!ranks.empty()) add_clause(failure.others, cat(label, ranks_in_words(ranks)));
    };
    add(has_cause ? "its victims: " : "likewise: ", all_of(&host_endings::victims));
    add("failed too: ", all_of(&host_endings::failed));
    if (has_cause) return;
    add_clause(failure.others, "no rank stands out as the cause");
    failure.rank.reset();
  }

  std::vector<std::int32_t> all_of(std::vector<std::int32_t> host_endings::*which) const {
    std::vector<std::int32_t> ranks;
    for (const auto& [agent, host] : hosts_)
      ranks.insert(ranks.end(), (host.*which).begin(), (host.*which).end());
    std::sort(ranks.begin(), ranks.end());
    return ranks;
  }

  round_cause cause_;
  const bool is_whole_;  // Every member has said how its workers have ended.
  std::vector<std::pair<protocol::incarnation, host_endings>> hosts_;
};

}  // namespace roster::detail
